import { ownValue } from '../json/values.ts';
import type { MergeSchema } from './schema.ts';

/** The part of an OpenAPI schema that bears on merging. */
export interface OpenApiSchema {
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly items?: OpenApiSchema;
  readonly additionalProperties?: OpenApiSchema | boolean;
  readonly default?: unknown;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  readonly 'x-kubernetes-patch-merge-key'?: string;
  readonly 'x-kubernetes-patch-strategy'?: string;
}

/** What a schema, such as a CustomResourceDefinition's, says about merging, if anything. */
export function mergeSchemaFrom(
  schema: OpenApiSchema,
  ofPart: (part: OpenApiSchema) => MergeSchema | undefined = (part) => mergeSchemaFrom(part),
): MergeSchema | undefined {
  const { properties = {}, items, additionalProperties: values } = schema;
  const members = items ?? (typeof values === 'object' ? values : undefined);
  const keys = schema['x-kubernetes-list-map-keys'];
  const mapType = schema['x-kubernetes-map-type'];
  return stated({
    fields: stated({
      ...Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, ofPart(part)])),
      ...(schema['x-kubernetes-embedded-resource'] && { metadata: { like: 'meta.v1.ObjectMeta' } }),
    }),
    members: members && ofPart(members),
    atomic: mapType === undefined ? undefined : mapType === 'atomic',
    keys,
    keyDefaults: stated(
      Object.fromEntries(
        (keys ?? []).map((key) => [key, ownValue(items?.properties, key)?.default]),
      ),
    ),
    set: schema['x-kubernetes-list-type'] === 'set' || undefined,
    patchKey: schema['x-kubernetes-patch-merge-key'],
    patchStrategy: schema['x-kubernetes-patch-strategy'],
  });
}

type Stated<T> = { [Key in keyof T]: Exclude<T[Key], undefined> };

function stated<T extends object>(record: T): Stated<T> | undefined {
  const entries = Object.entries(record).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Stated<T>) : undefined;
}
