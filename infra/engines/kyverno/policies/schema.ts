// The fields that are understood. Any other is refused, since it might change what a policy does.
import * as z from 'zod';
import { operatorNamed } from '../../../../shared/kyverno/conditions/operators.ts';
import { CONTROL_NAMES } from '../../../../shared/kyverno/validate/pod-security.ts';

export const text = z.string();
export const texts = z.array(text).optional();
export const flag = z.boolean().optional();
const anything = z.unknown().optional();
const labels = z.record(text, z.coerce.string());
const fields = z.record(text, z.unknown());
export const lacking = (remedy: string) =>
  z.never({ error: `is not supported; ${remedy}` }).optional();
const named = z.array(z.strictObject({ name: text, expression: text })).optional();

export const selector = z
  .strictObject({
    matchLabels: labels.optional(),
    matchExpressions: z
      .array(
        z.strictObject({
          key: text,
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: texts,
        }),
      )
      .optional(),
  })
  .optional();

const filter = z.strictObject({
  resources: z
    .strictObject({
      kinds: texts,
      name: text.optional(),
      names: texts,
      namespaces: texts,
      annotations: labels.optional(),
      operations: z.array(z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT'])).optional(),
      selector,
      namespaceSelector: selector,
    })
    .optional(),
  subjects: z
    .array(
      z.strictObject({
        kind: text,
        name: text,
        namespace: text.optional(),
        apiGroup: text.optional(),
      }),
    )
    .optional(),
  roles: texts,
  clusterRoles: texts,
});

const match = filter
  .extend({ any: z.array(filter).optional(), all: z.array(filter).optional() })
  .refine(({ any, all }) => !(any?.length && all?.length), 'has both any and all; keep one');

const conditionList = z.array(
  z.strictObject({
    key: anything,
    operator: text.refine(operatorNamed, 'is not an operator'),
    value: anything,
    message: text.optional(),
  }),
);
export const conditions = z
  .preprocess(
    (written) => (Array.isArray(written) ? { all: written } : written),
    z.strictObject({ any: conditionList.optional(), all: conditionList.optional() }),
  )
  .optional();

export const apiCall = z.strictObject({
  urlPath: text.default(''),
  method: z.enum(['GET', 'POST']).optional(),
  data: z.array(z.strictObject({ key: text, value: anything })).optional(),
  jmesPath: text.optional(),
  default: anything,
  service: lacking('call the service from a policy in TypeScript'),
});

export const oneOf = (...keys: string[]) =>
  z.refine<Record<string, unknown>>(
    (value) => keys.filter((key) => value[key] !== undefined).length === 1,
    `needs exactly one of ${keys.join(', ')}`,
  );

const context = z
  .array(
    z
      .strictObject({
        name: text,
        variable: z
          .strictObject({ value: anything, jmesPath: text.optional(), default: anything })
          .optional(),
        // Kyverno's own schema drops any other key.
        configMap: z.object({ name: text, namespace: text.optional() }).optional(),
        apiCall: apiCall.optional(),
        imageRegistry: z
          .strictObject({
            reference: text,
            jmesPath: text.optional(),
            imageRegistryCredentials: fields.optional(),
          })
          .optional(),
        globalReference: z.strictObject({ name: text, jmesPath: text.optional() }).optional(),
      })
      .check(oneOf('variable', 'configMap', 'apiCall', 'imageRegistry', 'globalReference')),
  )
  .optional();

export const loop = { list: text, context, preconditions: conditions };
const check = {
  pattern: anything,
  anyPattern: z.array(z.unknown()).optional(),
  deny: z.strictObject({ conditions }).optional(),
  foreach: z.array(z.lazy((): z.ZodType => checkingLoop)).optional(),
};
const checkingLoop = z
  .strictObject({ ...loop, ...check, elementScope: flag })
  .check(oneOf(...Object.keys(check)));
const patch = {
  patchStrategicMerge: anything,
  patchesJson6902: text.optional(),
  foreach: z.array(z.lazy((): z.ZodType => patchingLoop)).optional(),
};
const patchingLoop = z
  .strictObject({ ...loop, ...patch, order: z.enum(['Ascending', 'Descending']).optional() })
  .check(oneOf(...Object.keys(patch)));

export const action = z
  .enum(['Enforce', 'Audit', 'enforce', 'audit'])
  .transform((written) => (written.toLowerCase() === 'audit' ? 'Audit' : 'Enforce'));
const overrides = z
  .array(z.strictObject({ action, namespaces: texts, namespaceSelector: selector }))
  .optional();

const exclusions = z
  .array(
    z.strictObject({
      controlName: z.enum(Object.values(CONTROL_NAMES)),
      images: texts,
      restrictedField: text.optional(),
      values: z.array(z.coerce.string()).optional(),
    }),
  )
  .optional();

const cel = z.strictObject({
  expressions: z
    .array(
      z.strictObject({
        expression: text,
        message: text.optional(),
        messageExpression: text.optional(),
        reason: text.optional(),
      }),
    )
    .optional(),
  variables: named,
  paramKind: z.strictObject({ apiVersion: text, kind: text }).optional(),
  paramRef: z
    .strictObject({
      name: text.optional(),
      namespace: text.optional(),
      selector,
      parameterNotFoundAction: z.enum(['Allow', 'Deny']).optional(),
    })
    .optional(),
  auditAnnotations: anything,
  generate: flag,
});

const validate = z
  .strictObject({
    ...check,
    message: text.optional(),
    failureAction: action.optional(),
    failureActionOverrides: overrides,
    allowExistingViolations: flag,
    cel: cel.optional(),
    podSecurity: z
      .strictObject({
        level: z.enum(['privileged', 'baseline', 'restricted']),
        version: text.regex(/^(latest|v1\.\d+)$/, 'must be latest, or such as v1.31').optional(),
        exclude: exclusions,
      })
      .optional(),
    manifests: lacking('verify signed manifests in the pipeline that applies them'),
    assert: lacking('write the check as a pattern, or in CEL'),
  })
  .check(oneOf(...Object.keys(check), 'cel', 'podSecurity'));

const mutate = z
  .strictObject({
    ...patch,
    targets: lacking('changing stored objects needs a controller, so write a job in TypeScript'),
    mutateExistingOnPolicyUpdate: flag,
  })
  .check(oneOf(...Object.keys(patch)));

const extractor = z.strictObject({
  path: text,
  name: text.optional(),
  key: text.optional(),
  value: text.optional(),
  jmesPath: text.optional(),
});

const rule = z
  .strictObject({
    name: text,
    match,
    exclude: match.optional(),
    context,
    preconditions: conditions,
    celPreconditions: named,
    imageExtractors: z.record(text, z.array(extractor)).optional(),
    skipBackgroundRequests: flag,
    reportProperties: anything,
    validate: validate.optional(),
    mutate: mutate.optional(),
    generate: fields.optional(),
    verifyImages: z.array(fields).optional(),
  })
  .check(oneOf('validate', 'mutate', 'generate', 'verifyImages'));

const failurePolicy = z.enum(['Fail', 'Ignore']).optional();
const seconds = z.int().min(1).max(30).optional();

export const policySpec = z.strictObject({
  rules: z.array(rule).default([]),
  admission: z.boolean().default(true),
  background: z.boolean().default(true),
  applyRules: z.enum(['All', 'One']).default('All'),
  emitWarning: z.boolean().default(false),
  validationFailureAction: action.default('Audit'),
  validationFailureActionOverrides: overrides,
  failurePolicy,
  webhookTimeoutSeconds: seconds,
  webhookConfiguration: z
    .strictObject({ failurePolicy, timeoutSeconds: seconds, matchConditions: named })
    .default({}),
  generateExisting: flag,
  generateExistingOnPolicyUpdate: flag,
  mutateExistingOnPolicyUpdate: flag,
  useServerSideApply: flag,
  schemaValidation: flag,
});

export const exceptionSpec = z.strictObject({
  exceptions: z.array(z.strictObject({ policyName: text, ruleNames: z.array(text) })),
  match,
  exclude: match.optional(),
  conditions,
  podSecurity: exclusions,
  background: flag,
});

export const globalEntrySpec = z
  .strictObject({
    kubernetesResource: z
      .strictObject({
        group: text.default(''),
        version: text,
        resource: text,
        namespace: text.optional(),
      })
      .optional(),
    apiCall: apiCall.extend({ refreshInterval: anything, retryLimit: anything }).optional(),
    projections: z.array(z.strictObject({ name: text, jmesPath: text })).default([]),
  })
  .check(oneOf('kubernetesResource', 'apiCall'));
