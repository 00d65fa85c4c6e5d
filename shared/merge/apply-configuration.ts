// Server-side apply's merge, without its field managers, as a MutatingAdmissionPolicy uses it.
import { stringifyJson } from '../json/codec.ts';
import { isRecord, ownValue } from '../json/values.ts';
import { PatchError } from './patch-error.ts';
import { fieldSchema, itemSchema, type MergeSchema } from './schema.ts';

type Schema = MergeSchema | undefined;
type Fields = Record<string, unknown>;

/** `object` with `configuration` merged in. Neither is edited. What is atomic is replaced whole. */
export function applyConfiguration(object: object, configuration: Fields, schema: Schema): Fields {
  return mergeMaps(object as Fields, configuration, schema, '');
}

/** The paths of the atomic lists, maps and structs that a configuration sets. */
export function atomicPaths(value: unknown, schema: Schema, path = ''): string[] {
  if (Array.isArray(value)) {
    if (!isMergedList(schema)) return [path];
    return value.flatMap((item, at) =>
      schema?.set ? [] : atomicPaths(item, itemSchema(schema), `${path}[${at}]`),
    );
  }
  if (!isRecord(value)) return [];
  if (schema?.atomic) return [path];
  return Object.entries(value).flatMap(([key, member]) =>
    atomicPaths(member, fieldSchema(schema, key), `${path}.${key}`),
  );
}

const isMergedList = (schema: Schema) => Boolean(schema?.keys ?? schema?.set);

function merge(present: unknown, wanted: unknown, schema: Schema, path: string): unknown {
  if (wanted === null) throw new PatchError(`${path}: is null, and this patch cannot remove`);
  const [expected, found] = [isMergedList(schema) ? 'a list' : shapeOf(present), shapeOf(wanted)];
  if (expected && found !== expected) {
    throw new PatchError(`${path}: is ${found}, where the object has ${expected}`);
  }
  if (Array.isArray(wanted) && isMergedList(schema)) {
    const items = mergeLists(Array.isArray(present) ? present : [], wanted, schema, path);
    // The API server leaves out a list that has no items.
    return items.length > 0 ? items : undefined;
  }
  if (!isRecord(wanted) || schema?.atomic) return wanted;
  return mergeMaps(isRecord(present) ? present : {}, wanted, schema, path);
}

function shapeOf(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value)) return 'a list';
  return isRecord(value) ? 'a map' : 'a scalar';
}

function mergeMaps(present: Fields, wanted: Fields, schema: Schema, path: string): Fields {
  const merged = Object.entries(wanted).map(([key, member]) => [
    key,
    merge(ownValue(present, key), member, fieldSchema(schema, key), `${path}.${key}`),
  ]);
  const members = Object.entries({ ...present, ...Object.fromEntries(merged) });
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

/**
 * The wanted items keep their order. The others stay ahead of the next item that both lists have,
 * and so a new item goes right before that one, or else to the end.
 */
function mergeLists(present: unknown[], wanted: unknown[], schema: Schema, path: string) {
  const presentKeys = present.map((item) => keyOf(item, schema));
  const wantedKeys = wanted.map((item) => keyOf(item, schema));
  const isWanted = new Set(wantedKeys);
  if (isWanted.size < wanted.length) throw new PatchError(`${path}: has two items with one key`);
  // Items that repeat a key, as a container's `env` may, give way to the wanted one.
  const counterparts = new Map<string, unknown>();
  presentKeys.forEach((key, at) => {
    counterparts.set(key, counterparts.has(key) ? undefined : present[at]);
  });

  const result: unknown[] = [];
  let passed = 0;
  const keepUpTo = (stop?: string) => {
    for (; passed < present.length && presentKeys[passed] !== stop; passed++) {
      if (!isWanted.has(presentKeys[passed] ?? '')) result.push(present[passed]);
    }
  };
  const shared = wantedKeys.filter((key) => counterparts.has(key)).reverse();
  wantedKeys.forEach((key, at) => {
    keepUpTo(shared.at(-1));
    if (key === shared.at(-1)) shared.pop();
    result.push(merge(counterparts.get(key), wanted[at], itemSchema(schema), `${path}[${at}]`));
  });
  keepUpTo();
  return result;
}

function keyOf(item: unknown, schema: Schema): string {
  if (!schema?.keys || !isRecord(item)) return stringifyJson(item);
  return stringifyJson(
    schema.keys.map((key) => ownValue(item, key) ?? ownValue(schema.keyDefaults, key) ?? null),
  );
}
