import * as z from 'zod/mini';
import { isSameKind, type Resource } from '../kubernetes/resource.ts';
import { bindPolicy, type Mode, type PolicySettings } from '../policy/bind.ts';
import type { Policy } from '../policy/define.ts';
import { type ClusterPolicy, creationTargets, type Filter } from '../policy/deployed.ts';

/** A policy with the settings that its entry in `gatehouse.yaml` would have. */
export interface GuardedPolicy
  extends Omit<PolicySettings, 'ratchet' | 'sendSecrets' | 'help'>,
    Filter {
  readonly use: Policy;
  /** @default 'enforce' */
  readonly mode?: Mode;
}

/** Throws on a policy that could never apply, which would leave the controller unguarded. */
export function guardedPolicy(
  name: string,
  entry: Policy | GuardedPolicy,
  resource: Resource,
): ClusterPolicy {
  const settings: GuardedPolicy = 'use' in entry ? entry : { use: entry };
  const { use: policy, mode = 'enforce', params = {} } = settings;
  const checked = z.safeParse(policy.params, params, { error: z.locales.en().localeError });
  if (!checked.success)
    throw new Error(`the params of ${name}:\n${z.prettifyError(checked.error)}`);
  // The object is in this process already, so a Secret goes nowhere new.
  const bound = bindPolicy(policy, { ...settings, sendSecrets: true });
  const applies = (target: Resource) => target.plural === '*' || isSameKind(target, resource);
  if (!creationTargets({ bound }).some(applies)) {
    throw new Error(`${name} does not judge the creation of a ${resource.kind}; leave it out`);
  }
  return { name, bound, mode, filter: settings };
}
