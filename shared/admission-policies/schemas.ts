// The parts of a ValidatingAdmissionPolicy or a MutatingAdmissionPolicy, as they are written.
import * as z from 'zod/mini';
import { labelKey, labelValue } from '../policy/param-schemas.ts';

const text = z.string().check(z.refine((value) => value.trim() !== '', 'must not be empty'));
const texts = z.array(z.string());
const some = texts.check(z.minLength(1));
const holder = z.strictObject({ expression: text });

export const conditionSchema = z.strictObject({ name: text, expression: text });

export const variableSchema = z.strictObject({
  name: z.string().check(z.regex(/^[A-Za-z_]\w*$/, 'must be letters, digits and underscores')),
  expression: text,
});

export const validationSchema = z.strictObject({
  expression: text,
  message: z.optional(z.string()),
  messageExpression: z.optional(z.string()),
  reason: z.optional(z.enum(['Unauthorized', 'Forbidden', 'Invalid', 'RequestEntityTooLarge'])),
});

export const auditAnnotationSchema = z.strictObject({ key: text, valueExpression: text });

export const mutationSchema = z
  .strictObject({
    patchType: z.optional(z.enum(['ApplyConfiguration', 'JSONPatch'])),
    applyConfiguration: z.optional(holder),
    jsonPatch: z.optional(holder),
  })
  .check(
    z.refine(
      ({ patchType, applyConfiguration, jsonPatch }) =>
        !applyConfiguration !== !jsonPatch &&
        patchType !== (jsonPatch ? 'ApplyConfiguration' : 'JSONPatch'),
      'needs either applyConfiguration or jsonPatch, as its patchType says',
    ),
  );

const requirement = z
  .strictObject({
    key: labelKey,
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.optional(z.array(labelValue)),
  })
  .check(
    z.refine(
      ({ operator, values = [] }) => operator.endsWith('In') === values.length > 0,
      'needs values with In and NotIn, and none otherwise',
    ),
  );

export const selectorSchema = z.strictObject({
  matchLabels: z.optional(z.record(labelKey, labelValue)),
  matchExpressions: z.optional(z.array(requirement)),
});

const resourceRule = z.strictObject({
  apiGroups: some,
  apiVersions: some,
  resources: some,
  operations: z.array(z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*'])).check(z.minLength(1)),
  scope: z.optional(z.enum(['Namespaced', 'Cluster', '*'])),
  resourceNames: z.optional(texts),
});

export const matchResourcesSchema = z.strictObject({
  namespaceSelector: z.optional(selectorSchema),
  objectSelector: z.optional(selectorSchema),
  resourceRules: z.optional(z.array(resourceRule)),
  excludeResourceRules: z.optional(z.array(resourceRule)),
  matchPolicy: z.optional(z.enum(['Exact', 'Equivalent'])),
});
