import * as z from 'zod';
import { MODES } from '../../shared/policy/bind.ts';
import { expiry, labelKey, labelValue } from '../../shared/policy/param-schemas.ts';

/** Short enough for the names that are built from it: a namespace, a Lambda, a label value. */
export function name(longest: number) {
  const rule = `must be up to ${longest} lower-case letters, digits or inner hyphens, starting with a letter`;
  return z.string().regex(new RegExp(`^(?=.{1,${longest}}$)[a-z]([-a-z0-9]*[a-z0-9])?$`), rule);
}

/** In YAML, `key:` with nothing after it is null, and is meant as `key: {}`. */
export function orEmpty<S extends z.ZodType>(schema: S) {
  return z.preprocess((value: z.input<S> | null | undefined) => value ?? {}, schema);
}

export const text = z.string().min(1);
export const someText = z.array(text).min(1);
/** It ends each denial, and so counts towards the size of a reply. */
export const help = z.string().trim().min(1).max(500);
export const mode = z.enum(MODES);
export const functionName = name(40);

const labelSelector = z.strictObject({
  matchLabels: z.record(labelKey, labelValue).optional(),
  matchExpressions: z
    .array(
      z
        .strictObject({
          key: labelKey,
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: z.array(labelValue).optional(),
        })
        .refine(
          ({ operator, values = [] }) => operator.endsWith('In') === values.length > 0,
          'needs values with In and NotIn, and none with Exists and DoesNotExist',
        ),
    )
    .optional(),
});

export const exemption = z
  .strictObject({
    reason: text.describe('Logged with each use.'),
    expires: z.optional(expiry).describe('A date lasts to the end of that day in UTC.'),
    policies: someText.optional().describe('Only these of a folder: a name, or Kind/name.'),
    clusters: someText.optional(),
    namespaces: someText.optional(),
    names: someText.optional(),
    labels: z.record(labelKey, labelValue).optional(),
    users: someText.optional(),
    groups: someText.optional(),
  })
  .refine(
    ({ namespaces, names, labels = {}, users, groups }) =>
      namespaces ?? names ?? users ?? groups ?? Object.keys(labels)[0],
    'would exempt everything; give namespaces, names, labels, users or groups',
  );

export const functionSchema = z.strictObject({
  use: text
    .optional()
    .describe('A built-in, ./policy.ts, or a YAML file or folder. Defaults to the key.'),
  mode: mode.default('enforce'),
  // Ten less than a function's name, to leave room for `-validator`.
  bundle: name(30)
    .optional()
    .describe('Entries of one bundle ship as one validator and one mutator.'),
  keepOwnFunction: z
    .boolean()
    .optional()
    .describe('Also keep a Lambda of its own, while it moves into or out of its bundle.'),
  params: z.unknown().optional().describe("Checked against the policy's own schema."),
  help: help.optional().describe('Ends its denials, in place of the top-level one.'),
  failurePolicy: z.enum(['Fail', 'Ignore']).optional(),
  timeoutSeconds: z.int().min(1).max(900).optional().describe('Up to 30 for a webhook.'),
  namespaceSelector: labelSelector.optional(),
  objectSelector: labelSelector.optional(),
  matchConditions: z
    .array(z.strictObject({ name: labelKey, expression: text }))
    .max(48)
    .optional(),
  sendSecrets: z.boolean().optional().describe('Let Secrets leave the cluster for this function.'),
  exemptions: z.array(exemption).optional(),
  ratchet: z.boolean().optional().describe('Allow an UPDATE that adds no violation.'),
  everyMinutes: z.int().min(1).optional().describe('How often a job runs.'),
  wake: z.boolean().optional().describe('False leaves a job that writes wake to its schedule.'),
  memoryMb: z.int().min(128).max(10_240).optional(),
  reservedConcurrency: z.int().min(1).optional(),
  provisionedConcurrency: z.int().min(1).optional(),
  inVpc: z.boolean().optional().describe('Defaults to whether the function reads the cluster.'),
});

export type FunctionConfig = z.output<typeof functionSchema>;
