// Turns the results of Kyverno's CEL kinds into what a validator or a mutator says.
import { ignoreErrors } from '../../../admission-policies/bindings.ts';
import type { KubernetesObject } from '../../../kubernetes/resource.ts';
import type { MutateContext } from '../../../policy/context.ts';
import type { PolicyDeclaration } from '../../../policy/declaration.ts';
import { defineValidator, type Policy } from '../../../policy/define.ts';
import type { CelPolicy, CelResult } from '../policy.ts';

/** A policy with its webhook's declaration. */
export interface Deployed<Kind extends CelPolicy = CelPolicy> {
  readonly policy: Kind;
  readonly declaration: PolicyDeclaration;
}

export type Context = MutateContext<KubernetesObject, unknown>;
export type Apply = (context: Context) => Promise<CelResult>;
export type Member = readonly [key: string, policy: Policy];

export function keyOf({ origin: { kind, namespace, name } }: CelPolicy): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

/** Records what is no verdict, and gives the message of one that must stop the request. */
export function objectionIn(result: CelResult, declaration: PolicyDeclaration, context: Context) {
  const { status, message, annotations = {} } = result;
  if (Object.keys(annotations).length > 0) context.log('audit annotations', { annotations });
  const isIgnored = status === 'error' && declaration.failurePolicy === 'Ignore';
  if (isIgnored) ignoreErrors([message], context);
  if (status === 'skip') context.skip(message);
  return status === 'pass' || status === 'skip' || isIgnored ? undefined : message;
}

export function validatorOf({ policy, declaration }: Deployed, apply: Apply): Member {
  const validator = defineValidator({
    ...declaration,
    async validate(context) {
      const result = await apply(context);
      const objection = objectionIn(result, declaration, context);
      if (objection !== undefined) context.deny('', objection, { code: result.code });
    },
  });
  return [keyOf(policy), validator];
}
