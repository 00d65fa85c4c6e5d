import * as z from 'zod/mini';
import {
  defineResource,
  kindOf,
  type Operation,
  type Resource,
  type WorkloadKind,
} from '../kubernetes/resource.ts';
import { withKnownSubresource } from '../kubernetes/subresources.ts';
import type { FailurePolicy, PolicyDeclaration } from './declaration.ts';
import type { Policy } from './define.ts';
import type { Exemption } from './exemptions.ts';
import { DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS, policyLimitMs } from './time-limits.ts';

export const MODES = ['enforce', 'warn', 'audit', 'off'] as const;
export type Mode = (typeof MODES)[number];

/** Nodes register and renew their leases here. Blocking either stops a cluster from recovering. */
export const SYSTEM_NAMESPACES = ['kube-system', 'kube-node-lease'];

/** What the config says about one policy. It is plain JSON, baked into the artifact. */
export interface PolicySettings {
  readonly params?: unknown;
  readonly failurePolicy?: FailurePolicy;
  readonly timeoutSeconds?: number;
  readonly exemptNamespaces?: readonly string[];
  readonly exemptions?: readonly Exemption[];
  readonly sendSecrets?: boolean;
  readonly ratchet?: boolean;
  /** Ends each denial: where to ask, or to get an exemption. */
  readonly help?: string;
  readonly workloadKinds?: readonly WorkloadKind[];
}

export type Target = Resource & { readonly operations: readonly Operation[] };

/** A policy with its params checked and every default filled in: all that `runPolicy` needs. */
export interface BoundPolicy extends Required<PolicySettings> {
  readonly policy: Policy;
  readonly declaration: PolicyDeclaration;
  readonly targets: readonly Target[];
  readonly deadlineMs: number;
}

export function bindPolicy(policy: Policy, settings: PolicySettings = {}): BoundPolicy {
  const params = z.parse(policy.params, settings.params ?? {});
  const declaration = policy.declare(params);
  const timeoutSeconds =
    settings.timeoutSeconds ?? declaration.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const { workloadKinds = [] } = settings;
  const custom = declaration.onWorkloadKinds ? workloadKinds.map(resourceOf) : [];
  return {
    policy,
    workloadKinds,
    help: settings.help ?? '',
    params,
    declaration,
    targets: [...declaration.on, ...custom].map(withKnownSubresource).map((resource) => ({
      ...resource,
      operations:
        resource.operations ?? declaration.operations ?? defaultOperations(policy, resource),
    })),
    failurePolicy: settings.failurePolicy ?? declaration.failurePolicy ?? 'Fail',
    timeoutSeconds,
    deadlineMs: policyLimitMs(timeoutSeconds, declaration.deadlineShare),
    exemptNamespaces: declaration.includeExemptNamespaces
      ? []
      : (settings.exemptNamespaces ?? SYSTEM_NAMESPACES),
    exemptions: settings.exemptions ?? [],
    sendSecrets: settings.sendSecrets ?? false,
    ratchet:
      settings.ratchet ??
      declaration.ratchet ??
      !(declaration.origin || declaration.access?.length),
  };
}

function resourceOf(workload: WorkloadKind): Resource {
  return defineResource({ ...kindOf(workload), plural: workload.plural, scope: '*' });
}

function defaultOperations(policy: Policy, resource: Resource): Operation[] {
  return policy.type === 'mutator' && resource.immutableSpec ? ['CREATE'] : ['CREATE', 'UPDATE'];
}

/** Of a call for several policies. Mutators take turns, so the time that each may need adds up. */
export function sharedTimeoutSeconds(members: readonly BoundPolicy[]): number {
  const isFromFolder = ({ declaration }: BoundPolicy) => declaration.origin;
  const inTurn = members
    .filter(({ policy }) => policy.type === 'mutator')
    .filter(
      ({ declaration: needs }) =>
        !needs.bounded || needs.access || needs.aws || needs.readsRegistries,
    )
    // Those of a folder had one timeout between them in their own engine too.
    .filter((one, at, all) => !isFromFolder(one) || all.findIndex(isFromFolder) === at)
    .reduce((sum, { timeoutSeconds }) => sum + timeoutSeconds, 0);
  const longest = Math.max(...members.map(({ timeoutSeconds }) => timeoutSeconds));
  return Math.max(longest, Math.min(inTurn, MAX_TIMEOUT_SECONDS));
}

/** A trial must not be able to cause an outage, so only `enforce` can fail closed. */
export function failurePolicyIn(mode: Mode, bound: BoundPolicy): FailurePolicy {
  return mode === 'enforce' ? bound.failurePolicy : 'Ignore';
}
