// The `spec` of each of Kubernetes' own policy kinds. Every version has the same.
import * as z from 'zod';
import {
  auditAnnotationSchema,
  conditionSchema,
  matchResourcesSchema,
  mutationSchema,
  selectorSchema,
  validationSchema,
  variableSchema,
} from '../../../shared/admission-policies/schemas.ts';

const text = z.string().min(1);

const policy = {
  paramKind: z.strictObject({ apiVersion: text, kind: text }).optional(),
  matchConstraints: matchResourcesSchema.check(
    z.refine(({ resourceRules = [] }) => resourceRules.length > 0, 'needs resourceRules'),
  ),
  matchConditions: z.array(conditionSchema).optional(),
  variables: z.array(variableSchema).optional(),
  failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
};

const paramRef = z
  .strictObject({
    name: z.string().optional(),
    namespace: z.string().optional(),
    selector: z.optional(selectorSchema),
    // Only v1alpha1 has this default. The later versions want it stated.
    parameterNotFoundAction: z.enum(['Allow', 'Deny']).default('Deny'),
  })
  .refine(({ name, selector }) => !name !== !selector, 'needs either a name or a selector');

const binding = {
  policyName: text,
  paramRef: paramRef.optional(),
  matchResources: z.optional(matchResourcesSchema),
};

export const validatingPolicy = z
  .strictObject({
    ...policy,
    validations: z.array(validationSchema).default([]),
    auditAnnotations: z.array(auditAnnotationSchema).default([]),
  })
  .refine(
    ({ validations, auditAnnotations }) => validations.length + auditAnnotations.length > 0,
    'needs validations or auditAnnotations',
  );

export const validatingBinding = z.strictObject({
  ...binding,
  validationActions: z.array(z.enum(['Deny', 'Warn', 'Audit'])).min(1),
});

export const mutatingPolicy = z.strictObject({
  ...policy,
  mutations: z.array(mutationSchema).min(1),
  reinvocationPolicy: z.enum(['Never', 'IfNeeded']).default('Never'),
});

export const mutatingBinding = z.strictObject(binding);

export type PolicySpec = z.output<typeof validatingPolicy> | z.output<typeof mutatingPolicy>;
export type BindingSpec = z.output<typeof validatingBinding> | z.output<typeof mutatingBinding>;
