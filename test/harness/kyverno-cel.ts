import { rule } from './admission-policies.ts';

const apiVersion = 'policies.kyverno.io/v1';

/** A policy named `house` that is about Pods, unless `spec` or `metadata` says otherwise. */
export function celPolicy(kind, spec, metadata = {}) {
  return {
    apiVersion,
    kind,
    metadata: { name: 'house', ...metadata },
    spec: { matchConstraints: { resourceRules: [rule('pods')] }, ...spec },
  };
}

export const validationsOf = (...expressions) => expressions.map((expression) => ({ expression }));

export function validating(expression, spec = {}) {
  return celPolicy('ValidatingPolicy', { validations: validationsOf(expression), ...spec });
}

export function exceptionTo(kind, expression, spec = {}) {
  return {
    apiVersion,
    kind: 'PolicyException',
    metadata: { name: 'spared', namespace: 'shop' },
    spec: {
      policyRefs: [{ kind, name: 'house' }],
      matchConditions: [{ name: 'when', expression }],
      ...spec,
    },
  };
}
