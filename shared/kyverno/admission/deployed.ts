import { isUnavailable, Unavailable } from '../../errors/unavailable.ts';
import { Unjudgeable } from '../../errors/unjudgeable.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import type { MutateContext } from '../../policy/context.ts';
import type { PolicyDeclaration } from '../../policy/declaration.ts';
import { after } from '../../policy/eventual.ts';
import type { AwsRegistryHost } from '../../registry/aws.ts';
import type { LoadedPolicy } from '../model/policy.ts';
import type { PolicyResult, RuleResult } from '../model/result.ts';
import type { ApplyPolicy } from '../rules/apply-policy.ts';

/** A policy's rules of one type, and what the loader worked out for them. */
export interface DeployedRules {
  readonly policy: LoadedPolicy;
  readonly declaration: PolicyDeclaration;
  /** The declared `namespaceSelector` says all that those of the rules say. */
  readonly namespaceSelected: boolean;
}

/** The data of a module. */
export interface Deployment {
  readonly policies: readonly DeployedRules[];
  readonly registries?: readonly string[];
  readonly hosts?: readonly AwsRegistryHost[];
}

export function keyOf({ kind, namespace, name }: LoadedPolicy, type: string): string {
  return [kind, namespace, name, type].filter(Boolean).join('/');
}

type Context = MutateContext<KubernetesObject, unknown>;

/** Applies the rules, and hands on their results. It stays synchronous unless they read. */
export function judging<C extends Context>(
  apply: ApplyPolicy,
  { namespaceSelected, declaration }: DeployedRules,
  conclude: (found: PolicyResult, context: C) => void,
): (context: C) => void | Promise<void> {
  const finish = (found: PolicyResult, context: C) => {
    if (found.results.length === 0) context.skip('no rule matches');
    else conclude(found, context);
  };
  return (context) => {
    if (isKubeletsOwn(context)) return context.skip('the request is a kubelet’s');
    const { request, object, oldObject, cluster } = context;
    // Only a registry takes the signal, and it is costly to make.
    const signal = declaration.readsRegistries ? context.signal : undefined;
    const found = apply({ request, object, oldObject, cluster, signal, namespaceSelected });
    return after(found, (result) => finish(result, context));
  };
}

/** What a rule's error is thrown as. It is an outage only if something did not answer. */
export function errorOf({ rule, message, cause }: RuleResult): Unavailable {
  const text = `rule ${rule}: ${message}`;
  return isUnavailable(cause) && !('unjudgeable' in cause)
    ? new Unavailable(text, { cause: cause.cause })
    : new Unjudgeable(text);
}

/** Kyverno passes over what nodes ask. The requester is looked at only for what a node does ask. */
function isKubeletsOwn({ request, object }: Context): boolean {
  const isUsual =
    request.operation === 'DELETE' ||
    !!request.subResource ||
    (request.operation === 'UPDATE' && object.kind === 'Node') ||
    object.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
  return isUsual && request.userInfo.groups.includes('system:nodes');
}
