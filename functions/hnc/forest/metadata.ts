import { depthLabel, INCLUDED_LABEL, isDepthLabel, type MetadataField } from '../api/keys.ts';
import type { MetadataSpec } from '../api/kinds.ts';
import type { Forest } from './forest.ts';
import { externalManagerOf, type Node } from './node.ts';
import { faultOfEntry } from './scope.ts';

type Entries = [key: string, value: string][];

/**
 * The labels that the hierarchy gives a namespace, with its own. Selectors are matched against
 * these, since the stored ones may be a pass behind.
 */
export function labelsOf(forest: Forest, name: string): Record<string, string> {
  const lineage = forest.lineageOf(name);
  return Object.fromEntries([
    ...withManaged(forest, lineage, 'labels').filter(([key]) => !isDepthLabel(key)),
    ...lineage.flatMap(externalDepths),
    ...lineage.map((node, distance) => [depthLabel(node.name), String(distance)]),
    [INCLUDED_LABEL, 'true'],
  ]);
}

export function annotationsOf(forest: Forest, name: string): Record<string, string> {
  return Object.fromEntries(withManaged(forest, forest.lineageOf(name), 'annotations'));
}

/** A subnamespace's anchor speaks for it. */
export function metadataSpecOf({ anchor, hierarchy }: Node): MetadataSpec {
  const { labels, annotations } = (anchor ?? hierarchy)?.spec ?? {};
  return { labels, annotations };
}

/** Later entries win, and the highest ancestor's come last. */
function withManaged({ scope }: Forest, lineage: Node[], field: MetadataField): Entries {
  const stored = (node: Node | undefined) => Object.entries(node?.namespace.metadata[field] ?? {});
  const passedOn = (node: Node): Entries => [
    ...(metadataSpecOf(node)[field] ?? [])
      .filter((entry) => !faultOfEntry(scope, field, entry))
      .map(({ key, value = '' }): Entries[number] => [key, value]),
    ...(externalManagerOf(node.namespace)
      ? stored(node).filter(([key]) => scope.managesKey(field, key))
      : []),
  ];
  const own = stored(lineage[0]).filter(([key]) => !scope.managesKey(field, key));
  return [...own, ...lineage.flatMap(passedOn)];
}

/** An external root's labels say where it stands in a hierarchy that is kept elsewhere. */
function externalDepths({ namespace }: Node, distance: number): Entries {
  if (!externalManagerOf(namespace)) return [];
  const depths = Object.entries(namespace.metadata.labels ?? {}).filter(([key]) =>
    isDepthLabel(key),
  );
  if (distance === 0) return depths;
  return depths
    .filter(([, depth]) => /^\d{1,9}$/.test(depth))
    .map(([key, depth]) => [key, String(Number(depth) + distance)]);
}
