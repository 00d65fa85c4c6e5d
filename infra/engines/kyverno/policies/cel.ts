// The CEL of a ClusterPolicy: what does not compile, and what it reads.
import { accessOf, problemsOf } from '../../../../shared/admission-policies/check.ts';
import type { ParamSource } from '../../../../shared/admission-policies/params.ts';
import type { Permission } from '../../../../shared/cluster/permissions.ts';
import { expressionsOf, paramsKeyOf } from '../../../../shared/kyverno/extensions/cel.ts';
import type { LoadedPolicy, Rule } from '../../../../shared/kyverno/model/policy.ts';
import type { Folder, FolderDocument } from '../../engine.ts';
import { paramsOf } from '../../kubernetes/params.ts';
import type { Fault } from './expressions.ts';

const PLACES: Record<string, string[]> = {
  matchConditions: ['celPreconditions'],
  variables: ['validate', 'cel', 'variables'],
  validations: ['validate', 'cel', 'expressions'],
};

export function faultyCel(rule: Rule): Fault[] {
  const cel = rule.validate?.cel;
  if (!cel) {
    const message = 'celPreconditions are only for a cel rule; use preconditions';
    return rule.celPreconditions?.length ? [{ path: ['celPreconditions'], message }] : [];
  }
  if (!cel.paramKind !== !cel.paramRef) {
    return [
      { path: ['validate', 'cel'], message: 'it needs both paramKind and paramRef, or neither' },
    ];
  }
  if (cel.paramRef && !cel.paramRef.name === !cel.paramRef.selector) {
    const message = 'paramRef needs either a name or a selector';
    return [{ path: ['validate', 'cel', 'paramRef'], message }];
  }
  return problemsOf(expressionsOf(rule)).map(({ path: [list = '', ...rest], ...problem }) => ({
    ...problem,
    path: [...(PLACES[list] ?? []), ...rest],
  }));
}

export function faultyMatchConditions({ matchConditions }: LoadedPolicy): Fault[] {
  return (matchConditions ? problemsOf({ matchConditions }) : []).map((problem) => ({
    ...problem,
    path: ['spec', 'webhookConfiguration', ...problem.path],
  }));
}

/** Where the rules' params come from, and all that their CEL may read. */
export function celNeedsOf(
  { rules, matchConditions }: LoadedPolicy,
  document: FolderDocument,
  folder: Folder,
) {
  const params: Record<string, ParamSource> = {};
  const access: Permission[] = matchConditions ? accessOf({ matchConditions }) : [];
  for (const [at, rule] of rules.entries()) {
    if (!rule.validate?.cel) continue;
    access.push(...accessOf(expressionsOf(rule)));
    const { paramKind, paramRef } = rule.validate.cel;
    if (!paramKind || !paramRef) continue;
    const { parameterNotFoundAction = 'Deny' } = paramRef;
    const spot = { path: ['spec', 'rules', at, 'validate', 'cel', 'paramRef'] };
    const reference = { paramKind, paramRef: { ...paramRef, parameterNotFoundAction } };
    const found = paramsOf(folder, document, reference, spot);
    params[paramsKeyOf(rule.validate.cel)] = found.params;
    access.push(...found.access);
  }
  return { params, access };
}
