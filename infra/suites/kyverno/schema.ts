// The documents of Kyverno's CLI, with the older spellings that tests still have.
import * as z from 'zod';
import { isRecord } from '../../../shared/json/values.ts';
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';

// A name such as 2024 is a number to YAML.
const name = z.union([z.string(), z.number()]).transform(String);
const optional = <T extends z.ZodType>(schema: T) =>
  schema.nullish().transform((value) => value ?? undefined);
const list = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const text = optional(z.string());
const paths = list(z.string());
const map = optional(z.custom<Record<string, unknown>>(isRecord, 'must be a map'));
const object = z.custom<UnknownObject>(
  (value) => isRecord(value) && isRecord(value.metadata),
  'must be an object with metadata',
);
const apiResource = z.object({
  name: z.string(),
  kind: z.string(),
  group: z.string().default(''),
  version: z.string().default('v1'),
});

export const valuesSchema = z.object({
  globalValues: map,
  policies: list(
    z.object({
      name,
      rules: list(z.object({ name, values: map, foreachValues: map })),
      resources: list(z.object({ name, values: map })),
    }),
  ),
  namespaceSelector: list(z.object({ name, labels: optional(z.record(z.string(), name)) })),
  namespaces: list(object),
  subresources: list(z.object({ subresource: apiResource, parentResource: apiResource })),
});

export const userInfoSchema = z.object({
  roles: paths,
  clusterRoles: paths,
  userInfo: optional(
    z.object({
      username: text,
      uid: text,
      groups: paths,
      extra: optional(z.record(z.string(), z.array(z.string()))),
    }),
  ),
});

/** A Context, or a ClusterResource. */
export const contextSchema = z.object({
  spec: z
    .object({
      resources: list(object),
      crds: paths,
      images: list(z.looseObject({ image: z.string() })),
    })
    .prefault({}),
});

const status = optional(z.enum(['pass', 'fail', 'warn', 'error', 'skip']));

const resultFields = {
  policy: name,
  rule: optional(name),
  kind: text,
  namespace: optional(name),
  resource: optional(name),
  resources: list(name),
  resourceSpecs: list(z.object({ kind: text, namespace: optional(name), name })),
  operation: optional(z.enum(['CREATE', 'UPDATE', 'DELETE'])),
  result: status,
  status,
  patchedResource: text,
  patchedResources: text,
  generatedResource: text,
  generatedResources: paths,
  cloneSourceResource: text,
  failOnMissingResources: z.boolean().optional(),
};

const resultSchema = z
  .looseObject(resultFields)
  .refine((one) => one.result ?? one.status, 'needs a `result`')
  // A misspelt `patchedResources` would otherwise pass without a look at the patch.
  .superRefine((one, { addIssue }) => {
    const isKnown = (key: string) => key in resultFields || /^is\w+Policy$/.test(key);
    for (const key of Object.keys(one).filter((each) => !isKnown(each))) {
      addIssue({ code: 'custom', path: [key], message: 'is not a field of a result' });
    }
  });

export const testSchema = z.strictObject({
  apiVersion: text,
  kind: text,
  metadata: map,
  name: optional(name),
  policies: paths,
  resources: paths,
  exceptions: paths,
  paramResources: paths,
  clusterResources: paths,
  targetResources: paths,
  variables: text,
  values: optional(valuesSchema),
  userinfo: text,
  context: text,
  apiCallResponses: list(
    z.object({
      url: text,
      urlPath: text,
      method: text,
      response: z.object({ statusCode: z.number().default(200), body: z.unknown().optional() }),
    }),
  ),
  globalContextEntries: list(
    z.object({
      name,
      data: z.unknown().optional(),
      resources: list(z.unknown()),
      resourceFiles: paths,
      fieldPath: text,
      projections: list(z.object({ name, path: z.string() })),
    }),
  ),
  jsonPayload: text,
  jsonPayloads: paths,
  httpPayloads: paths,
  envoyPayloads: paths,
  results: list(resultSchema),
  checks: list(z.unknown()),
});

export type Test = z.output<typeof testSchema>;
export type ExpectedResult = z.output<typeof resultSchema>;
export type Values = z.output<typeof valuesSchema>;
export type Requester = z.output<typeof userInfoSchema>;
export type Status = NonNullable<z.output<typeof status>>;
