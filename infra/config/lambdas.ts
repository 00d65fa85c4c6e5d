import { sharedTimeoutSeconds } from '../../shared/policy/bind.ts';
import { labelOf } from '../../shared/policy/label.ts';
import type {
  Cluster,
  Deployment,
  PlannedFunction,
  PlannedJob,
  PlannedPolicy,
} from './deployment.ts';
import { modeIn } from './deployment.ts';

/** One Lambda, and what it holds: a policy, the policies of a bundle, or a job with its own. */
export interface PlannedLambda {
  readonly name: string;
  readonly description?: string;
  readonly policies: readonly PlannedPolicy[];
  readonly job?: PlannedJob;
  /** The bundle whose validator or mutator it is, if any. */
  readonly bundle?: string;
  /** Its role, RBAC and size are the union of what these declare, and their entries set. */
  readonly owners: readonly PlannedFunction[];
}

/** In the config's order, with the functions of bundles last. */
export function lambdasOf({ functions }: Pick<Deployment, 'functions'>): PlannedLambda[] {
  const own = functions.filter(hasOwnLambda).map((planned): PlannedLambda => {
    const { name, description } = planned;
    const held =
      planned.type === 'job'
        ? { job: planned, policies: planned.policies }
        : { policies: [planned] };
    return { name, description, owners: [planned], ...held };
  });
  const policies = functions.filter((planned) => planned.type === 'webhook');
  const names = new Set(policies.flatMap((planned) => bundleLambdaOf(planned) ?? []));
  const shared = [...names].map((name): PlannedLambda => {
    const members = policies.filter((planned) => bundleLambdaOf(planned) === name);
    const description = [...new Set(members.map((member) => labelOf(member).function))].join(', ');
    return {
      name,
      description,
      policies: members,
      owners: members,
      bundle: members[0]?.config.bundle,
    };
  });
  return [...own, ...shared];
}

/** A set's jobs stay by themselves, whatever bundle its policies are in. */
export function hasOwnLambda({ type, config }: PlannedFunction): boolean {
  return type === 'job' || config.bundle === undefined || config.keepOwnFunction === true;
}

/** The name of the Lambda that a policy's webhook calls, or that a job runs in. */
export function servingLambdaOf(planned: PlannedFunction): string {
  return (
    (planned.type === 'webhook' && !hasOwnLambda(planned) && bundleLambdaOf(planned)) ||
    planned.name
  );
}

function bundleLambdaOf({ config, bound }: PlannedPolicy): string | undefined {
  return config.bundle && `${config.bundle}-${bound.policy.type}`;
}

/** All of a Lambda's webhooks have it, since one route, with one timeout, serves them all. */
export function timeoutSecondsOf({ policies }: Pick<PlannedLambda, 'policies'>): number {
  return sharedTimeoutSeconds(policies.map(({ bound }) => bound));
}

/** The largest value that the entries of a Lambda's owners give a key, if any gives one. */
export function largest(
  { owners }: PlannedLambda,
  key: 'reservedConcurrency' | 'provisionedConcurrency',
): number | undefined {
  const values = owners.flatMap(({ config }) => config[key] ?? []);
  return values.length > 0 ? Math.max(...values) : undefined;
}

export function ownersActiveIn(cluster: Cluster, { owners }: PlannedLambda): PlannedFunction[] {
  return owners.filter((planned) => modeIn(cluster, planned) !== 'off');
}
