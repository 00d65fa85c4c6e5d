import { pathsRead } from './flow.ts';
import { isPath, type Path } from './origins.ts';
import type { ParsedSource } from './parse.ts';
import { factsOf } from './scope.ts';
import { namesOf } from './syntax.ts';
import type { InventoryRead, RegoReads } from './template.ts';

export const NO_READS: RegoReads = { userInfo: false, namespaceObject: false, inventory: [] };

const OWN_NAMESPACE = ['input.review.namespace', 'input.review.object.metadata.namespace'];
const OWN_GROUP = ['input.review.kind.group', 'input.review.object.apiVersion'];
const OWN_KIND = ['input.review.kind.kind', 'input.review.object.kind'];

export function readsOf(sources: readonly ParsedSource[]): RegoReads {
  const paths = pathsRead(sources);
  const mayRead = (...names: string[]) =>
    paths.some(({ keys }) => names.every((name, at) => name === (textOf(keys[at]) ?? name)));
  const inventory = new Map<string, InventoryRead>();
  for (const { keys, place } of paths.filter(({ keys }) => keys[0] === 'data')) {
    const objects = objectsAt(keys.slice(2));
    const id = JSON.stringify(objects);
    if (objects && !inventory.has(id)) inventory.set(id, { ...objects, ...place });
  }
  return {
    userInfo: mayRead('input', 'review', 'userInfo'),
    namespaceObject: mayRead('input', 'review', 'namespaceObject'),
    inventory: [...inventory.values()],
    ...kindsAskedFor(sources),
  };
}

function kindsAskedFor([main]: readonly ParsedSource[]): Pick<RegoReads, 'kinds' | 'groups'> {
  const rules =
    main?.module.rules?.filter(({ head }) => namesOf(head.ref)[0] === 'violation') ?? [];
  const asked = rules.map(({ body, else: otherwise }) => {
    const plain = otherwise ? [] : body.filter((expression) => !expression.with);
    return factsOf(plain, () => true).constants;
  });
  const kinds = asked.map((constants) => OWN_KIND.map((path) => constants.get(path)).find(Boolean));
  if (!kinds.every((kind) => kind !== undefined)) return {};
  const groups = asked
    .flatMap((constants) => OWN_GROUP.map((path) => constants.get(path)?.split('/')[0] ?? ''))
    .filter((group) => group.includes('.'));
  return { kinds: [...new Set(kinds)], ...(groups.length > 0 && { groups: [...new Set(groups)] }) };
}

/** Nothing, for a path at which the inventory never has anything. */
function objectsAt([first, ...rest]: Path['keys']): Partial<InventoryRead> | undefined {
  const scope = textOf(first);
  if (scope === undefined) return {};
  if (scope !== 'cluster' && scope !== 'namespace') return undefined;
  const namespace = scope === 'namespace' ? rest.shift() : undefined;
  const [groupVersion, kind, name] = rest.map(textOf);
  const isOwn = isPath(namespace) && OWN_NAMESPACE.includes(namespace.keys.join('.'));
  return {
    scope,
    ...(typeof namespace === 'string' && { namespace }),
    ...(isOwn && { ownNamespace: true }),
    ...(groupVersion !== undefined && { groupVersion }),
    ...(kind !== undefined && { kind }),
    ...(name !== undefined && { name }),
  };
}

function textOf(key: Path['keys'][number]): string | undefined {
  return typeof key === 'string' ? key : undefined;
}
