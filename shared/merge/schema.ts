// How the parts of an object are merged, by server-side apply and by a strategic merge patch.
import { ownValue } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { BUILT_IN_SCHEMAS } from './built-in-schemas.ts';

/** Plain JSON. Where there is none, a map is merged key by key and a list is atomic. */
export interface MergeSchema {
  /** Names a built-in schema, which `fieldSchema` and `itemSchema` fill in. */
  readonly like?: string;
  readonly fields?: Readonly<Record<string, MergeSchema>>;
  /** Of a list's items, or a map's values. */
  readonly members?: MergeSchema;
  /** A map or a struct that server-side apply replaces whole. */
  readonly atomic?: boolean;
  /** A list whose items server-side apply tells apart by these fields. */
  readonly keys?: readonly string[];
  /** What an item that leaves out one of the `keys` is taken to have. */
  readonly keyDefaults?: Readonly<Record<string, unknown>>;
  /** A list of which server-side apply takes the union. */
  readonly set?: boolean;
  /** The field by which a strategic merge patch tells a list's items apart. */
  readonly patchKey?: string;
  /** Of a strategic merge patch: `merge`, `retainKeys`, both with a comma, or `replace`. */
  readonly patchStrategy?: string;
}

let builtIn: Record<string, MergeSchema> | undefined;

function named(name: string): MergeSchema | undefined {
  builtIn ??= JSON.parse(BUILT_IN_SCHEMAS);
  return ownValue(builtIn, name);
}

/** Of a built-in kind, or else `custom`. Every kind has the same `metadata`. */
export function mergeSchemaOf(
  { apiVersion, kind }: Pick<KubernetesObject, 'apiVersion' | 'kind'>,
  custom?: MergeSchema,
): MergeSchema {
  const own = named(`${apiVersion}/${kind}`) ?? custom;
  return { ...own, fields: { ...own?.fields, metadata: { like: 'meta.v1.ObjectMeta' } } };
}

export function fieldSchema(
  parent: MergeSchema | undefined,
  name: string,
): MergeSchema | undefined {
  return filledIn(ownValue(parent?.fields, name) ?? parent?.members);
}

export function itemSchema(list: MergeSchema | undefined): MergeSchema | undefined {
  return filledIn(list?.members);
}

function filledIn(schema: MergeSchema | undefined): MergeSchema | undefined {
  return schema?.like ? { ...named(schema.like), ...schema } : schema;
}
