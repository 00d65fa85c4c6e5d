// `$(./../port)`: one part of a pattern or a patch that repeats another.
import { posix } from 'node:path';
import { isRecord } from '../../json/values.ts';
import { readKey } from '../values/anchor.ts';
import { textOf } from '../values/scalars.ts';

const REFERENCE = /(\\?)\$\((>=|<=|[<>!])?([^\s()]+)\)/g;

/** What is not a path, such as `$(POD_NAME)`, stays. Throws for a path that leads nowhere. */
export function resolveReferences<T>(root: T): T {
  const resolve = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, at) => resolve(item, `${path}/${at}`));
    if (typeof value === 'string') return resolveText(value, path, root);
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [
        key,
        resolve(member, `${path}/${encodeURIComponent(readKey(key).key)}`),
      ]),
    );
  };
  return resolve(root, '') as T;
}

function resolveText(text: string, path: string, root: unknown): string {
  return text.replace(REFERENCE, (whole, ...[escaped, operator = '', target]: string[]) => {
    if (escaped) return whole.slice(1);
    if (!target?.startsWith('.')) return whole;
    const found = posix.join(path, target).split('/').filter(Boolean).reduce(memberAt, root);
    if (found === undefined) throw new SyntaxError(`${whole} refers to nothing`);
    return operator + textOf(found);
  });
}

function memberAt(holder: unknown, step: string): unknown {
  if (typeof holder !== 'object' || holder === null) return undefined;
  return Object.entries(holder).find(([key]) => encodeURIComponent(readKey(key).key) === step)?.[1];
}
