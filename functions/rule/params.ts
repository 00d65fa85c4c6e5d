import * as z from 'zod/mini';
import { problemsOf } from '../../shared/admission-policies/check.ts';
import type { Dialect } from '../../shared/admission-policies/compile.ts';
import {
  conditionSchema,
  mutationSchema,
  validationSchema,
  variableSchema,
} from '../../shared/admission-policies/schemas.ts';
import { kindSchema, resourceOf } from './kinds.ts';

const OF_OBJECTS: Dialect = { withoutParams: true };
const OF_WORKLOADS: Dialect = { withoutParams: true, variables: ['workload'] };

const listOf = <S extends z.core.$ZodType>(item: S, description: string) =>
  z._default(z.array(item), []).check(z.describe(description));

const shape = z.strictObject({
  kinds: z
    .array(kindSchema)
    .check(
      z.minLength(1),
      z.describe(
        'The kinds that the rule applies to, such as `Service`, `apps/v1/Deployment` or `example.com/v1/Widget`.',
      ),
    ),
  workloads: z
    ._default(z.boolean(), false)
    .check(
      z.describe("With `kinds: [Pod]`, also apply the rule to every workload's pod template."),
    ),
  operations: z
    .optional(z.array(z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT'])).check(z.minLength(1)))
    .check(
      z.describe(
        'The operations that the rule applies to. The default is CREATE and UPDATE, but only CREATE for mutations of Pods and Jobs.',
      ),
    ),
  matchConditions: listOf(conditionSchema, 'The rule applies only where all of these are true.'),
  variables: listOf(
    variableSchema,
    'Named expressions. Later expressions read each as `variables.<name>`.',
  ),
  validations: listOf(
    z.extend(validationSchema, { field: z.optional(z.string()) }),
    'Each `expression` must be true. A denial shows `field`, and then the message.',
  ),
  mutations: listOf(
    mutationSchema,
    'The edits to make, in order. Each is an apply configuration or a JSON Patch.',
  ),
});

export type Params = z.output<typeof shape>;

export function dialectOf({ workloads }: Params): Dialect {
  return workloads ? OF_WORKLOADS : OF_OBJECTS;
}

function mistakesOf({ kinds, workloads, operations, validations, mutations }: Params) {
  const isOfPods = kinds.map(resourceOf).every((one) => one?.group === '' && one.plural === 'pods');
  const edits = operations?.some((one) => one === 'CREATE' || one === 'UPDATE') ?? true;
  const checks = [
    [validations.length + mutations.length === 0, 'validations', 'is needed, or else mutations'],
    [workloads && !isOfPods, 'kinds', 'must be [Pod] with workloads: true'],
    [workloads && operations, 'operations', 'cannot be set with workloads: true'],
    [mutations.length > 0 && !edits, 'operations', 'needs CREATE or UPDATE for mutations to run'],
  ] as const;
  return checks
    .filter(([isWrong]) => isWrong)
    .map(([, key, message]) => ({ path: [key], message }));
}

export const params = shape.check(
  z.superRefine((given, context) => {
    for (const { path, message } of mistakesOf(given)) {
      context.addIssue({ code: 'custom', path, message });
    }
    for (const { path, offset, message } of problemsOf(given, dialectOf(given))) {
      context.addIssue({ code: 'custom', path: [...path], message, params: { offset } });
    }
  }),
  z.meta({
    examples: [
      {
        kinds: ['Service'],
        validations: [
          {
            expression: "object.spec.type != 'NodePort'",
            field: 'spec.type',
            message: 'is NodePort; use ClusterIP',
          },
        ],
      },
    ],
  }),
);
