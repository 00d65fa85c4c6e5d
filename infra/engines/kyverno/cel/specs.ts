// The `spec` of each kind. Every version of the group has the same.
import * as z from 'zod';
import {
  auditAnnotationSchema,
  conditionSchema,
  matchResourcesSchema,
  mutationSchema,
  validationSchema,
  variableSchema,
} from '../../../../shared/admission-policies/schemas.ts';
import { MAX_TIMEOUT_SECONDS } from '../../../../shared/policy/time-limits.ts';

export const text = z.string().min(1);
export const list = <Item extends z.core.$ZodType>(item: Item) => z.array(item).default([]);

const toggle = (byDefault: boolean) =>
  z
    .strictObject({ enabled: z.boolean().default(byDefault) })
    .prefault({})
    .transform(({ enabled }) => enabled);

/** A field that is known, and cannot be honoured. */
export const refused = (message: string) => z.undefined({ error: message }).optional();

export function exactlyOne(...keys: string[]) {
  return z.refine<object>(
    (value) => keys.filter((key) => Reflect.get(value, key) !== undefined).length === 1,
    `needs exactly one of ${keys.join(', ')}`,
  );
}

const NEEDS_A_CONTROLLER =
  'asks to mutate existing objects, which needs a controller; remove it to mutate objects as they are written, or write a job in TypeScript';

const common = {
  matchConstraints: z.optional(matchResourcesSchema),
  matchConditions: list(conditionSchema),
  variables: list(variableSchema),
  auditAnnotations: list(auditAnnotationSchema),
  webhookConfiguration: z
    .strictObject({ timeoutSeconds: z.int().min(1).max(MAX_TIMEOUT_SECONDS).optional() })
    .default({}),
};

const admitting = {
  ...common,
  failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
  autogen: z
    .strictObject({
      podControllers: z.strictObject({ controllers: z.array(text).optional() }).optional(),
      // These only choose where Kyverno has the policy evaluated.
      validatingAdmissionPolicy: toggle(false),
      mutatingAdmissionPolicy: toggle(false),
    })
    .prefault({}),
};

const evaluation = { admission: toggle(true), background: toggle(true) };

export const validating = {
  ...admitting,
  validationActions: list(z.enum(['Deny', 'Warn', 'Audit'])),
  validations: list(validationSchema),
  evaluation: z
    .strictObject({
      ...evaluation,
      mode: z
        .enum(['Kubernetes', 'JSON'], {
          error: 'must be Kubernetes or JSON; keep the others in Kyverno',
        })
        .optional(),
    })
    .prefault({}),
};

export const validatingSpec = z.strictObject(validating);

export const mutatingSpec = z.strictObject({
  ...admitting,
  mutations: z.array(mutationSchema).min(1),
  reinvocationPolicy: z.enum(['Never', 'IfNeeded']).default('Never'),
  targetMatchConstraints: refused(NEEDS_A_CONTROLLER),
  targetMatchConditions: refused(NEEDS_A_CONTROLLER),
  evaluation: z
    .strictObject({
      ...evaluation,
      mode: z
        .literal('Kubernetes', { error: 'must be Kubernetes, since only objects are mutated' })
        .optional(),
      mutateExisting: toggle(false).refine((enabled) => !enabled, NEEDS_A_CONTROLLER),
      skipBackgroundRequests: z.boolean().optional(),
      useServerSideApply: z.boolean().default(false),
    })
    .prefault({}),
});

const template = z.strictObject({
  value: text,
  interpolate: z.enum(['none', 'cel']).default('none'),
});

export const generatingSpec = z.strictObject({
  ...common,
  generate: z
    .array(
      z
        .strictObject({ expression: text.optional(), template: template.optional() })
        .check(exactlyOne('expression', 'template')),
    )
    .min(1),
  useServerSideApply: z.boolean().default(false),
  evaluation: z
    .strictObject({
      admission: toggle(true),
      generateExisting: toggle(false),
      orphanDownstreamOnPolicyDelete: toggle(false),
      synchronize: toggle(false),
      skipBackgroundRequests: z.boolean().default(true),
    })
    .prefault({}),
});

export const exceptionSpec = z.strictObject({
  policyRefs: z.array(z.strictObject({ kind: text, name: text })).min(1),
  matchConditions: list(z.strictObject({ name: z.string().default(''), expression: text })),
  images: list(text),
  allowedValues: list(z.string()),
  reportResult: z.enum(['skip', 'pass']).default('skip'),
  expiresAt: z.iso.datetime({ offset: true }).optional(),
  evaluationMode: z.enum(['Kubernetes', 'JSON']).optional(),
  properties: z.record(z.string(), z.string()).optional(),
});

export type ValidatingSpec = z.output<typeof validatingSpec>;
export type MutatingSpec = z.output<typeof mutatingSpec>;
export type GeneratingSpec = z.output<typeof generatingSpec>;
export type AdmittingSpec = ValidatingSpec | MutatingSpec;
