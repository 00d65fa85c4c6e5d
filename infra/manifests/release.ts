import { distinct } from '../../shared/json/distinct.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { Exemption } from '../../shared/policy/exemptions.ts';
import { WAKER_FUNCTION, wakeNameOf } from '../../shared/wake/names.ts';
import { type Cluster, chosenTokenCacheSeconds, type Deployment } from '../config/deployment.ts';
import { exemptionsOf } from '../config/expiry.ts';
import { formsOf, seenFrom } from '../config/forms.ts';
import { hasOwnLambda, servingLambdaOf } from '../config/lambdas.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { awsNameOf } from '../config/stacks.ts';
import { wokenJobsOf } from '../config/wakes.ts';
import { prerequisitesOf, readersOf } from './prerequisites.ts';
import type { WebhookConfiguration } from './webhook-configuration.ts';
import { webhookConfigurations } from './webhooks.ts';

export interface ClusterRelease extends Pick<Cluster, 'name' | 'auth' | 'access'> {
  /** With a standby: the CloudFormation stacks that the cluster may call. */
  readonly stacks?: { readonly own: string; readonly standby: string };
  /** The custom domain, if this cluster calls it and not the API's own host. */
  readonly host?: string;
  /** The functions whose service-account tokens `install` stores. */
  readonly accounts: readonly string[];
  readonly prerequisites: readonly KubernetesObject[];
  readonly configurations: readonly WebhookConfiguration[];
}

/**
 * What a stack emits for its clusters. Commands work from the deployed stack's copy, so that they
 * never point a cluster at something that exists only in the local config. It holds no secret.
 */
export interface Release {
  readonly formatVersion: 1;
  readonly name: string;
  /** Of a named stack: what its secrets and log groups are named after. */
  readonly stack?: string;
  /** Absent where the functions have the default, as all that are older than the key do. */
  readonly tokenCacheSeconds?: number;
  readonly functions: readonly {
    name: string;
    /** The Lambda that runs it, where that is a bundle's or the waker. */
    servedBy?: string;
    exemptions: readonly Pick<Exemption, 'reason' | 'expires' | 'clusters'>[];
  }[];
  readonly clusters: readonly ClusterRelease[];
}

export function releaseOf(deployment: Deployment): Release {
  const configured = deployment.functions.map((planned) => ({
    name: isFromFolder(planned) ? planned.entry : planned.name,
    servedBy: hasOwnLambda(planned) ? undefined : servingLambdaOf(planned),
    exemptions:
      planned.type === 'job' ? [] : formsOf(planned).flatMap(({ bound }) => exemptionsOf(bound)),
  }));
  const wakes = wokenJobsOf(deployment).map(({ name }) => ({
    name: wakeNameOf(name),
    servedBy: WAKER_FUNCTION,
    exemptions: [],
  }));
  return {
    formatVersion: 1,
    name: deployment.name,
    ...(awsNameOf(deployment) !== deployment.name && { stack: awsNameOf(deployment) }),
    tokenCacheSeconds: chosenTokenCacheSeconds(deployment),
    functions: [...oneForEachName(configured), ...wakes],
    clusters: deployment.clusters.map((cluster) => clusterReleaseOf(deployment, cluster)),
  };
}

/** A folder stands for its policies. Of its two Lambdas, the validator is named. */
function oneForEachName(functions: Release['functions']): Release['functions'] {
  const byName = new Map<string, Release['functions'][number]>();
  for (const one of functions) {
    const earlier = byName.get(one.name);
    const exemptions = distinct([...(earlier?.exemptions ?? []), ...one.exemptions]);
    const host = earlier?.servedBy?.endsWith('-validator') ? earlier : one;
    byName.set(one.name, { ...host, exemptions });
  }
  return [...byName.values()];
}

export function clusterReleaseOf(whole: Deployment, cluster: Cluster): ClusterRelease {
  const { name, auth, access, stack, standby } = cluster;
  const deployment = seenFrom(name, whole);
  const named = (key?: string) => awsNameOf({ name: deployment.name, stack: key });
  const { domain } = deployment.config;
  return {
    name,
    auth,
    access,
    ...(standby && { stacks: { own: named(stack), standby: named(standby) } }),
    // A domain with a truststore turns away every caller that has no certificate.
    host: auth === 'mtls' || !domain?.truststoreFile ? domain?.name : undefined,
    accounts: access.eks ? [] : readersOf(deployment, cluster).map((reader) => reader.name),
    prerequisites: prerequisitesOf(deployment, cluster),
    configurations: webhookConfigurations(deployment, cluster),
  };
}

/** What the release's AWS resources are named after. */
export function stackOfRelease({ name, stack = name }: Release): string {
  return stack;
}
