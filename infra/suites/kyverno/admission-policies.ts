// Kubernetes' own ValidatingAdmissionPolicy and MutatingAdmissionPolicy.
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { describeViolation } from '../../../shared/policy/decision.ts';
import { followField } from '../../../shared/policy/field-path.ts';
import { subjectOf } from '../../../shared/review/request.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { decisionsOn, policiesFrom, type TrialDecision } from '../trial.ts';
import { folderOf } from './loading.ts';
import type { PolicyKind, Verdict } from './tested-policy.ts';

export const admissionPolicies: PolicyKind = {
  owns: (object) => kindOf(object).group === 'admissionregistration.k8s.io',
  load(document, inputs) {
    const { documents, params } = folderOf(document, inputs);
    const isBound = documents.some(({ object }) => binds(object, document));
    const policies = policiesFrom(
      isBound ? documents : [...documents, bindingOf(document)],
      params,
    );
    return {
      mutates: document.object.kind.startsWith('Mutating'),
      async apply({ request, cluster }) {
        const found = await decisionsOn(policies, request, cluster);
        return { verdicts: found.decisions.map(verdictOf), object: subjectOf(found.request) };
      },
    };
  },
};

function binds(object: FolderDocument['object'], { object: policy }: FolderDocument): boolean {
  const named = followField(object, 'spec.policyName').value;
  return object.kind === `${policy.kind}Binding` && named === policy.metadata.name;
}

/** A test may leave the binding out, and then the policy applies to all that it matches. */
function bindingOf(document: FolderDocument): FolderDocument {
  const { apiVersion, kind, metadata } = document.object;
  const actions = kind.startsWith('Validating') && { validationActions: ['Deny'] };
  const spec = { policyName: metadata.name, ...actions };
  const object = { apiVersion, kind: `${kind}Binding`, metadata: { name: metadata.name }, spec };
  return { ...document, object, locate: () => document.locate([]) };
}

function verdictOf({
  failure,
  violations,
  verdict,
  reason,
  patch,
  policy,
}: TrialDecision): Verdict {
  if (failure) return { status: 'error', message: failure.message };
  if (violations.length > 0) {
    return { status: 'fail', message: violations.map(describeViolation).join('; ') };
  }
  const isIdle = policy.bound.policy.type === 'mutator' && patch.length === 0;
  return { status: verdict === 'skip' || reason || isIdle ? 'skip' : 'pass', message: reason };
}
