// Pairs each policy with its bindings, and checks both.
import {
  AS_API_SERVER,
  type Binding,
  type BoundDocument,
} from '../../../shared/admission-policies/bindings.ts';
import { accessOf, problemsOf } from '../../../shared/admission-policies/check.ts';
import { reachOf } from '../../../shared/admission-policies/interception.ts';
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { cannotBeServed } from '../../../shared/simulator/kinds.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { accepts, nameOf, readSpec } from '../gatekeeper/spec.ts';
import { paramsOf } from './params.ts';
import {
  type BindingSpec,
  mutatingBinding,
  mutatingPolicy,
  type PolicySpec,
  validatingBinding,
  validatingPolicy,
} from './specs.ts';

export const GROUP = 'admissionregistration.k8s.io';

export const FAMILIES = {
  validator: {
    kind: 'ValidatingAdmissionPolicy',
    policy: validatingPolicy,
    binding: validatingBinding,
  },
  mutator: { kind: 'MutatingAdmissionPolicy', policy: mutatingPolicy, binding: mutatingBinding },
} as const;

const WITHOUT_PARAMS = { ...AS_API_SERVER, withoutParams: true };

type Type = keyof typeof FAMILIES;

interface Read<Spec> {
  readonly document: FolderDocument;
  readonly spec: Spec;
}

/** In the order of their names. An API server promises none. */
export function loadPolicies(folder: Folder, type: Type): BoundDocument[] {
  const family = FAMILIES[type];
  const policies = ofKind(folder.documents, family.kind);
  const leftOut = new Set(ofKind(folder.leftOut, family.kind).map(nameOf));
  const bindings = ofKind(folder.documents, `${family.kind}Binding`)
    .filter((document) => !leftOut.has(policyNameIn(document)))
    .flatMap((document) => {
      const spec = readSpec(folder, document, family.binding);
      return spec ? { document, spec } : [];
    });
  const names = new Set(policies.map(nameOf));
  for (const { document, spec } of bindings.filter(({ spec }) => !names.has(spec.policyName))) {
    const message = `its ${family.kind} ${spec.policyName} is not in the folder; add it`;
    folder.refuse(document, message, { path: ['spec', 'policyName'] });
  }
  const everyBinding = ofKind([...folder.documents, ...folder.leftOut], `${family.kind}Binding`);
  const bound = new Set(everyBinding.map(policyNameIn));
  return policies.flatMap((document) => {
    if (!bound.has(nameOf(document))) {
      folder.warn(document, `has no binding, so it does nothing; add a ${family.kind}Binding`);
    }
    const spec = readSpec(folder, document, family.policy);
    if (!spec || !isSound(folder, { document, spec })) return [];
    const own = bindings.filter((binding) => binding.spec.policyName === nameOf(document));
    if (own.length === 0) return [];
    const { matchConstraints: _, paramKind: __, ...rest } = spec;
    return {
      origin: { kind: family.kind, name: nameOf(document) },
      spec: rest,
      bindings: own.map((binding) => bind(folder, type, spec, binding)),
    };
  });
}

function ofKind(documents: readonly FolderDocument[], kind: string): FolderDocument[] {
  return documents
    .filter(({ object }) => kindOf(object).group === GROUP && object.kind === kind)
    .sort((left, right) => (nameOf(left) < nameOf(right) ? -1 : 1));
}

function policyNameIn({ object }: FolderDocument): string {
  return String((object.spec as Partial<BindingSpec> | undefined)?.policyName);
}

function isSound(folder: Folder, { document, spec }: Read<PolicySpec>): boolean {
  const { paramKind, matchConstraints } = spec;
  const problems = problemsOf(spec, paramKind ? AS_API_SERVER : WITHOUT_PARAMS);
  if (paramKind && cannotBeServed(kindOf(paramKind))) {
    problems.push({ path: ['paramKind'], message: 'is no kind that a cluster can serve' });
  }
  matchConstraints.resourceRules?.forEach(({ apiGroups, resources }, at) => {
    if (!apiGroups.includes(GROUP) || resources.includes('*')) return;
    const message = `an API server sends no webhook the resources of ${GROUP}; leave this policy in the cluster`;
    problems.push({ path: ['matchConstraints', 'resourceRules', at], message });
  });
  const mistakes = problems.map((problem) => ({ ...problem, path: ['spec', ...problem.path] }));
  return accepts(folder, document, mistakes);
}

function bind(folder: Folder, type: Type, policy: PolicySpec, binding: Read<BindingSpec>): Binding {
  const { matchConstraints, paramKind } = policy;
  const { matchResources = {}, paramRef } = binding.spec;
  const { resourceOfPlural } = folder;
  const reach = reachOf([matchConstraints, matchResources], { type, resourceOfPlural });
  if (reach.on.length === 0) {
    folder.warn(binding.document, 'matches none of the requests that its policy does');
  }
  const source =
    paramKind && paramRef && paramsOf(folder, binding.document, { paramKind, paramRef });
  return {
    name: nameOf(binding.document),
    reach,
    matches: [matchConstraints, matchResources],
    mode: modeOf(binding.spec),
    params: source?.params,
    access: [...accessOf(policy), ...(source?.access ?? [])],
  };
}

function modeOf(spec: BindingSpec): Binding['mode'] {
  if (!('validationActions' in spec) || spec.validationActions.includes('Deny')) return 'enforce';
  return spec.validationActions.includes('Warn') ? 'warn' : 'audit';
}
