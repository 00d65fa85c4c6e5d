import { isRecord, ownValue } from '../../json/values.ts';
import { memberOf } from '../../policy/field-path.ts';

/** Keys and indexes, with `null` for every member. */
export type JsonPath = readonly (string | null)[];

const STEP = /\.((?:\\.|[^.[\]\\\s])+)|\[(?:'([^']*)'|"([^"]*)"|(\d+|\*))\]/gy;

/** Reads the part of JSONPath that names fields: `a.b`, `a['b.c']`, `a.b\.c`, `a[0]` and `a[*]`. */
export function parseJsonPath(text: string): JsonPath {
  const bare = text
    .trim()
    .replace(/^\{(.*)\}$/, '$1')
    .replace(/^\$/, '');
  const source = /^[.[]/.test(bare) ? bare : `.${bare}`;
  const steps = [...source.matchAll(STEP)];
  if (steps.map(([step]) => step).join('') !== source) {
    throw new Error(
      `${JSON.stringify(text)} is not a field path such as metadata.labels['example.com/app']`,
    );
  }
  return steps.map(([, key, single, double, index]) => {
    if (key === '*' || index === '*') return null;
    return key?.replace(/\\(.)/g, '$1') ?? single ?? double ?? index ?? '';
  });
}

export function valuesAt(root: unknown, path: JsonPath): unknown[] {
  let values = [root];
  for (const step of path) {
    values = values.flatMap((value) => {
      if (!isRecord(value) && !Array.isArray(value)) return [];
      if (step === null) return Object.values(value);
      const member = ownValue(value as Record<string, unknown>, step);
      return member === undefined ? [] : [member];
    });
  }
  return values;
}

/** The first value as text. An absent field is empty, as in a Kubernetes field selector. */
export function textAt(root: unknown, path: JsonPath): string {
  const [value] = path.every((step) => step !== null)
    ? [path.reduce(memberOf, root)]
    : valuesAt(root, path);
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

/** `path=value`. The path may hold an `=` only inside brackets. */
export function parseFieldSelector(text: string): { path: JsonPath; value: string } {
  const [, path, value] = /^((?:\[[^\]]*\]|[^=![])+)==?(.*)$/.exec(text) ?? [];
  if (path === undefined || value === undefined || value.includes(',')) {
    throw new Error(`${JSON.stringify(text)} is not one path=value`);
  }
  return { path: parseJsonPath(path), value: value.trim() };
}
