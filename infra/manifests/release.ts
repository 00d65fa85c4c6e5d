import { jsonEqual } from '../../shared/json/values.ts';
import type { KubernetesObject } from '../../shared/kubernetes/resource.ts';
import type { Exemption } from '../../shared/policy/exemptions.ts';
import { WAKER_FUNCTION, wakeNameOf } from '../../shared/wake/names.ts';
import type { Cluster, Deployment } from '../config/deployment.ts';
import { exemptionsOf } from '../config/expiry.ts';
import { hasOwnLambda, servingLambdaOf } from '../config/lambdas.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { wokenJobsOf } from '../config/wakes.ts';
import { prerequisitesOf, readersOf } from './prerequisites.ts';
import type { WebhookConfiguration } from './webhook-configuration.ts';
import { webhookConfigurations } from './webhooks.ts';

export interface ClusterRelease extends Pick<Cluster, 'name' | 'auth' | 'access'> {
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
    exemptions: planned.type === 'job' ? [] : exemptionsOf(planned.bound),
  }));
  const wakes = wokenJobsOf(deployment).map(({ name }) => ({
    name: wakeNameOf(name),
    servedBy: WAKER_FUNCTION,
    exemptions: [],
  }));
  return {
    formatVersion: 1,
    name: deployment.name,
    functions: [...oneForEachName(configured), ...wakes],
    clusters: deployment.clusters.map((cluster) => clusterReleaseOf(deployment, cluster)),
  };
}

/** A folder stands for its policies. Of its two Lambdas, the validator is named. */
function oneForEachName(functions: Release['functions']): Release['functions'] {
  const byName = new Map<string, Release['functions'][number]>();
  for (const one of functions) {
    const earlier = byName.get(one.name);
    const added = one.exemptions.filter(
      (exemption) => !earlier?.exemptions.some((known) => jsonEqual(known, exemption)),
    );
    const host = earlier?.servedBy?.endsWith('-validator') ? earlier : one;
    byName.set(one.name, { ...host, exemptions: [...(earlier?.exemptions ?? []), ...added] });
  }
  return [...byName.values()];
}

export function clusterReleaseOf(deployment: Deployment, cluster: Cluster): ClusterRelease {
  const { name, auth, access } = cluster;
  const { domain } = deployment.config;
  return {
    name,
    auth,
    access,
    // A domain with a truststore turns away every caller that has no certificate.
    host: auth === 'mtls' || !domain?.truststoreFile ? domain?.name : undefined,
    accounts: access.eks ? [] : readersOf(deployment, cluster).map((reader) => reader.name),
    prerequisites: prerequisitesOf(deployment, cluster),
    configurations: webhookConfigurations(deployment, cluster),
  };
}
