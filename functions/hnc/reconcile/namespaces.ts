import { Namespace, ownValue } from '../../../shared/index.ts';
import { INCLUDED_LABEL } from '../api/keys.ts';
import type { Forest } from '../forest/forest.ts';
import { annotationsOf, labelsOf } from '../forest/metadata.ts';
import { isTerminating, type Node } from '../forest/node.ts';
import type { Pass } from './pass.ts';

type Entries = Record<string, string>;

/** Writes a namespace's tree labels and managed metadata. */
export async function reconcileNamespace(pass: Pass, forest: Forest, { name, namespace }: Node) {
  if (isTerminating(namespace)) return;
  const { labels = {}, annotations = {}, resourceVersion } = namespace.metadata;
  const { [INCLUDED_LABEL]: _, ...unmarked } = labels;
  const managed = pass.scope.manages(name);
  const changes = {
    labels: mergePatch(labels, managed ? labelsOf(forest, name) : unmarked),
    annotations: managed ? mergePatch(annotations, annotationsOf(forest, name)) : undefined,
  };
  if (!changes.labels && !changes.annotations) return;
  const patch = () =>
    pass.cluster.patch(Namespace, { name }, { metadata: { resourceVersion, ...changes } });
  // Policies select on these labels.
  await pass.write('label', namespace, patch, { grave: true });
}

function mergePatch(stored: Entries, wanted: Entries): Record<string, string | null> | undefined {
  const changes = Object.keys({ ...stored, ...wanted })
    .filter((key) => ownValue(stored, key) !== ownValue(wanted, key))
    .map((key) => [key, ownValue(wanted, key) ?? null]);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
