// ValidatingPolicy and MutatingPolicy.
import { KYVERNO_CEL } from '../../../../shared/kyverno/cel/dialect.ts';
import { mutating } from '../../../../shared/kyverno/cel/mutating.ts';
import type { CelPolicy } from '../../../../shared/kyverno/cel/policy.ts';
import { VALIDATING } from '../../../../shared/kyverno/cel/validating.ts';
import type { PolicyDeclaration } from '../../../../shared/policy/declaration.ts';
import { mergeSchemasFor } from '../../kubernetes/merge-schemas.ts';
import { specOf } from '../policies/spec.ts';
import type { Member } from './parts.ts';
import { type Checked, checkPolicy, type ReadPolicy, type Source } from './read.ts';
import { mutatingSpec, validatingSpec } from './specs.ts';
import { autogenOf, declarationOf, modeOf, reaching, requireRegistries } from './webhook.ts';

export function readValidating(source: Source): ReadPolicy | undefined {
  const spec = specOf(validatingSpec, source.document, source.folder);
  if (!spec) return undefined;
  const { matchConstraints, matchConditions, variables, validations, auditAnnotations } = spec;
  const checked = checkPolicy(source, {
    matchConstraints,
    failurePolicy: spec.failurePolicy,
    isJson: spec.evaluation.mode === 'JSON',
    expressions: { matchConditions, variables, validations, auditAnnotations },
    dialect: KYVERNO_CEL,
  });
  if (!checked) return undefined;
  const policy = { ...checked.policy, autogen: autogenOf(source, checked.policy, spec) };
  const declared = declarationOf(source, { ...checked, policy }, spec, 'validator');
  const declaration = declared && { ...declared, strictestMode: modeOf(spec) };
  const members = declaration
    ? [memberOf(source, { ...checked, policy }, declaration, 'validators')]
    : [];
  return { policy, action: VALIDATING, members };
}

export function readMutating(source: Source): ReadPolicy | undefined {
  const { folder, document } = source;
  const spec = specOf(mutatingSpec, document, folder);
  if (!spec) return undefined;
  const {
    matchConstraints,
    matchConditions,
    variables,
    mutations,
    reinvocationPolicy,
    evaluation,
  } = spec;
  const expressions = { matchConditions, variables, mutations };
  const checked = checkPolicy(source, {
    matchConstraints,
    failurePolicy: spec.failurePolicy,
    expressions,
    dialect: KYVERNO_CEL,
  });
  if (!checked) return undefined;
  // Kyverno does not move a JSON Patch into a template. There it would be applied twice to each Pod.
  const hasPaths = mutations.some(({ jsonPatch }) => jsonPatch);
  const matching: CelPolicy = {
    ...checked.policy,
    autogen: hasPaths ? undefined : autogenOf(source, checked.policy, spec),
  };
  if (!evaluation.admission) folder.warn(document, 'it is off at admission, so it does nothing');
  const declared =
    evaluation.admission &&
    declarationOf(source, { ...checked, policy: matching }, spec, 'mutator');
  const schemas = mergeSchemasFor(folder, declared ? declared.on : []);
  const policy = { ...matching, schemas, replacesAtomics: evaluation.useServerSideApply };
  const members = declared
    ? [memberOf(source, { ...checked, policy }, { ...declared, reinvocationPolicy }, 'mutators')]
    : [];
  return { policy, action: mutating(policy), members };
}

function memberOf(
  source: Source,
  { policy, needs }: Checked,
  declaration: PolicyDeclaration,
  part: 'validators' | 'mutators',
): Member {
  if (!needs.readsImages) return { part, data: { policy, declaration } };
  requireRegistries(source, declaration);
  return { part: `registry-${part}`, data: { policy, ...reaching(source, declaration) } };
}
