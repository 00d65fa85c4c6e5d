// Turns the results of Kyverno's CEL kinds into what a validator or a mutator says.
import { ignoreErrors } from '../../../admission-policies/bindings.ts';
import { Unjudgeable } from '../../../errors/unjudgeable.ts';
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

/** Deals with all that is no verdict, and throws for an error that is not to be ignored. */
export function settle(result: CelResult, declaration: PolicyDeclaration, context: Context): void {
  const { status, message, annotations = {} } = result;
  if (Object.keys(annotations).length > 0) context.log('audit annotations', { annotations });
  if (status === 'skip') context.skip(message);
  if (status !== 'error') return;
  if (declaration.failurePolicy !== 'Ignore') throw new Unjudgeable(message);
  ignoreErrors([message], context);
}

export function validatorOf({ policy, declaration }: Deployed, apply: Apply): Member {
  const validator = defineValidator({
    ...declaration,
    async validate(context) {
      const result = await apply(context);
      settle(result, declaration, context);
      if (result.status === 'fail') context.deny('', result.message, { code: result.code });
    },
  });
  return [keyOf(policy), validator];
}
