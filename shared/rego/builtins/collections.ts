import { compare, RegoObject, RegoSet, type Value } from '../values/value.ts';
import { patch } from './json-patch.ts';
import { type Builtins, items, noResult, object, text } from './operands.ts';

/** Nothing, for two values that cannot be compared so. */
function isSubset(whole: Value, part: Value): boolean | undefined {
  if (whole instanceof RegoObject && part instanceof RegoObject) {
    return part.entries.every(([key, wanted]) => {
      const found = whole.get(key);
      if (found === undefined) return false;
      const areAlike = found?.constructor === wanted?.constructor;
      return (areAlike ? isSubset(found, wanted) : undefined) ?? compare(found, wanted) === 0;
    });
  }
  if (part instanceof RegoSet && (whole instanceof RegoSet || Array.isArray(whole))) {
    const members = new RegoSet(items(whole));
    return part.items.every((item) => members.has(item));
  }
  if (!Array.isArray(whole) || !Array.isArray(part)) return undefined;
  const standsAt = (start: number) => compare(whole.slice(start, start + part.length), part) === 0;
  return part.length === 0 || whole.some((_, start) => standsAt(start));
}

/** A path ends at a node without edges, before one that the graph lacks, or before one seen already. */
function reachablePaths(graph: RegoObject, roots: readonly Value[]): RegoSet {
  const paths: Value[] = [];
  const edgesOf = (node: Value) => {
    const edges = graph.get(node);
    return edges instanceof RegoSet || Array.isArray(edges)
      ? items(edges)
      : edges === undefined
        ? undefined
        : [];
  };

  function follow(before: Value[], node: Value, seen: Value[]): void {
    const edges = edgesOf(node);
    const path = edges ? [...before, node] : before;
    if (!edges?.length) paths.push(path);
    for (const next of edges ?? []) {
      if (seen.some((each) => compare(each, next) === 0)) paths.push(path);
      else {
        seen.push(node);
        follow(path, next, seen);
      }
    }
  }

  for (const root of roots) {
    if (edgesOf(root)?.length === 0) paths.push([root]);
    for (const next of edgesOf(root) ?? []) follow([root], next, [root]);
  }
  return new RegoSet(paths);
}

export const COLLECTIONS: Builtins = {
  'object.subset': (whole, part) => isSubset(whole, part) ?? noResult(),
  'json.patch': patch,
  'graph.reachable_paths': (graph, roots) => reachablePaths(object(graph), items(roots)),
  cast_array: (value) => [...items(value)],
  cast_set: (value) => new RegoSet(items(value)),
  cast_object: object,
  cast_string: text,
  cast_boolean: (value) => (typeof value === 'boolean' ? value : noResult()),
  cast_null: (value) => (value === null ? value : noResult()),
};
