// RFC 6902 on Rego's values: a path may be a list, and names a set's member by the member itself.
import { compare, RegoNumber, RegoObject, RegoSet, type Value } from '../values/value.ts';
import { array, noResult, object, text } from './operands.ts';

type Path = readonly Value[];

export function patch(target: Value, operations: Value): Value {
  return array(operations).map(object).reduce(apply, target);
}

function apply(target: Value, operation: RegoObject): Value {
  const member = (name: string) => present(operation.get(name));
  const path = pathOf(member('path'));
  switch (text(member('op'))) {
    case 'add':
      return added(target, path, member('value'));
    case 'remove':
      return removed(target, path);
    case 'replace':
      return added(removed(target, path), path, member('value'));
    case 'copy':
      return added(target, path, pathOf(member('from')).reduce(childOf, target));
    case 'move': {
      const from = pathOf(member('from'));
      return added(removed(target, from), path, from.reduce(childOf, target));
    }
    case 'test':
      return compare(path.reduce(childOf, target), member('value')) === 0 ? target : noResult();
    default:
      return noResult();
  }
}

function present(value: Value | undefined): Value {
  return value === undefined ? noResult() : value;
}

function pathOf(path: Value): Path {
  if (typeof path !== 'string') return array(path);
  const keys = path === '' ? [] : path.replace(/^\/+/, '').split('/');
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function indexOf(key: Value, last: number): number {
  const written = key instanceof RegoNumber ? key.text : text(key);
  return /^(0|[1-9]\d*)$/.test(written) && Number(written) <= last ? Number(written) : noResult();
}

function childOf(parent: Value, key: Value): Value {
  if (parent instanceof RegoSet) return parent.has(key) ? key : noResult();
  return present(
    Array.isArray(parent) ? parent[indexOf(key, parent.length - 1)] : object(parent).get(key),
  );
}

function added(parent: Value, [key, ...rest]: Path, value: Value): Value {
  if (key === undefined) return value;
  if (rest.length > 0) return withChild(parent, key, added(childOf(parent, key), rest, value));
  if (Array.isArray(parent))
    return parent.toSpliced(key === '-' ? parent.length : indexOf(key, parent.length), 0, value);
  if (parent instanceof RegoSet && compare(key, value) !== 0) noResult();
  return withChild(parent, key, value);
}

function removed(parent: Value, [key, ...rest]: Path): Value {
  if (key === undefined) return null;
  const child = childOf(parent, key);
  return rest.length > 0 ? withChild(parent, key, removed(child, rest)) : withChild(parent, key);
}

/** With what stands at the key replaced by `child`, or by nothing. */
function withChild(parent: Value, key: Value, ...child: Value[]): Value {
  const stays = (each: Value) => compare(each, key) !== 0;
  if (Array.isArray(parent)) return parent.toSpliced(indexOf(key, parent.length - 1), 1, ...child);
  if (parent instanceof RegoSet) return new RegoSet([...parent.items.filter(stays), ...child]);
  const others = object(parent).entries.filter(([each]) => stays(each));
  return new RegoObject([...others, ...child.map((value) => [key, value] as const)]);
}
