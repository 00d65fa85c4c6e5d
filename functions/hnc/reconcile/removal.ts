import { type KubernetesObject, Namespace } from '../../../shared/index.ts';
import { ANCHOR_FINALIZER } from '../api/keys.ts';
import type { Anchor } from '../api/kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { isTerminating } from '../forest/node.ts';
import type { Pass } from './pass.ts';

function isHeld(anchor: Anchor | undefined): boolean {
  return Boolean(anchor?.metadata.finalizers?.includes(ANCHOR_FINALIZER));
}

/** The namespaces that go with a deleted anchor of a subnamespace, each before its parent. */
export function doomedBy(forest: Forest, anchor: Anchor): KubernetesObject[] {
  const { name = '', namespace: parent = '' } = anchor.metadata;
  if (!isHeld(anchor)) return [];
  const home = forest.get(parent);
  const cascades = forest.childrenOf(name).length > 0 || !home || isTerminating(home.namespace);
  if (cascades && !forest.allowsCascade(name)) return [];
  // A full namespace stays, and so does all that is below it.
  const doomed = new Set([name]);
  for (const member of doomed) {
    for (const child of forest.childrenOf(member)) {
      if (isHeld(forest.get(child)?.anchor)) doomed.add(child);
    }
  }
  return [...doomed]
    .reverse()
    .flatMap((member) => forest.get(member)?.namespace ?? [])
    .filter((namespace) => !isTerminating(namespace));
}

/**
 * Deletes them in turn, and gives those that it could. It stops at a failure, so that the next
 * pass finds the rest still joined to the ancestor that allows the cascade.
 */
export async function deleteInTurn(pass: Pass, doomed: readonly KubernetesObject[]) {
  const deletionTimestamp = new Date().toISOString();
  const deleted: KubernetesObject[] = [];
  for (const namespace of doomed) {
    if (!(await pass.delete(Namespace, namespace))) break;
    deleted.push({ ...namespace, metadata: { ...namespace.metadata, deletionTimestamp } });
  }
  return deleted;
}
