import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import { callerSegment } from '../../shared/lambda/paths.ts';
import { WAKE_TIMEOUT_SECONDS } from '../../shared/wake/limits.ts';
import type { Cluster, Deployment } from '../config/deployment.ts';
import { lambdasOf, timeoutSecondsOf } from '../config/lambdas.ts';
import { awsNameOf } from '../config/stacks.ts';
import { packagePath } from '../package-root.ts';
import { ownConditionsOf } from './own-conditions.ts';
import { CLUSTER_LABEL, ownerLabels, STACK_LABEL } from './ownership.ts';
import { webhooksOf } from './sharing.ts';
import { wakeWebhooksOf } from './wake-webhooks.ts';
import {
  CONFIGURATION_OF_TYPE,
  HOST_PLACEHOLDER,
  TOKEN_PLACEHOLDER,
  type WebhookConfiguration,
  webhookName,
} from './webhook-configuration.ts';

/** A cluster's configurations, with placeholders for host and token. An empty one is left out. */
export function webhookConfigurations(
  deployment: Deployment,
  cluster: Cluster,
): WebhookConfiguration[] {
  const { name, config, baseDir } = deployment;
  // Roots alone: AWS replaces the leaf and the intermediate without notice.
  const caFile = config.caBundleFile
    ? resolve(baseDir, config.caBundleFile)
    : packagePath('infra/manifests/amazon-roots.pem');
  // Decoding drops a byte-order mark, behind which the API server would find no certificate.
  const caBundle = Buffer.from(new TextDecoder().decode(readFileSync(caFile))).toString('base64');
  const stack = awsNameOf(deployment);
  const labels = {
    ...ownerLabels(name),
    [CLUSTER_LABEL]: cluster.name,
    ...(stack !== name && { [STACK_LABEL]: stack }),
  };
  return Object.entries(CONFIGURATION_OF_TYPE)
    .map(([type, resource]) => ({
      apiVersion: apiVersionOf(resource),
      kind: resource.kind,
      metadata: { name, labels },
      webhooks: webhooksFor(deployment, cluster, type, caBundle),
    }))
    .filter(({ webhooks }) => webhooks.length > 0);
}

/** What sets one webhook apart. `route` begins both its name and its path. */
interface Entry extends Omit<MutatingWebhook, 'name' | 'clientConfig' | 'admissionReviewVersions'> {
  readonly route: string;
  /** Those of a bundle that its path names. */
  readonly policies?: readonly string[];
}

function policyEntries(deployment: Deployment, cluster: Cluster, type: string): Entry[] {
  const lambdas = lambdasOf(deployment);
  return webhooksOf(deployment, cluster, type).map((webhook) => {
    const { lambda, policies, failurePolicy, reinvocationPolicy, filter } = webhook;
    const serving = lambdas.find(({ name }) => name === lambda);
    return {
      route: lambda,
      policies: serving?.bundle ? policies.map(({ name }) => name) : [],
      sideEffects: 'None',
      failurePolicy,
      timeoutSeconds: timeoutSecondsOf(serving ?? webhook),
      matchPolicy: 'Equivalent',
      ...(reinvocationPolicy && { reinvocationPolicy }),
      ...filter,
      matchConditions: [
        ...(filter.matchConditions ?? []),
        ...ownConditionsOf(policies.map(({ bound }) => bound)),
      ],
    };
  });
}

/** They validate, because only then does an object have its generated name. */
function wakeEntries(deployment: Deployment, cluster: Cluster): Entry[] {
  return wakeWebhooksOf(deployment, cluster).map(({ route, filter }) => ({
    route,
    sideEffects: 'NoneOnDryRun',
    failurePolicy: 'Ignore',
    timeoutSeconds: WAKE_TIMEOUT_SECONDS,
    matchPolicy: 'Equivalent',
    ...filter,
  }));
}

/** Every field that the API server would default is stated, so that any difference is drift. */
function webhooksFor(
  deployment: Deployment,
  cluster: Cluster,
  type: string,
  caBundle: string,
): MutatingWebhook[] {
  const token = cluster.auth === 'path' ? `/${TOKEN_PLACEHOLDER}` : '';
  const entries = [
    ...policyEntries(deployment, cluster, type),
    ...(type === 'validator' ? wakeEntries(deployment, cluster) : []),
  ];
  return entries.map((entry) => {
    const { route, policies, ...terms } = entry;
    const number = entries.filter((other) => other.route === route).indexOf(entry) + 1;
    const caller = callerSegment(cluster.name, policies);
    return {
      name: webhookName(deployment.name, number === 1 ? route : `${route}.${number}`),
      admissionReviewVersions: ['v1'],
      ...terms,
      clientConfig: { url: `https://${HOST_PLACEHOLDER}/${route}/${caller}${token}`, caBundle },
    };
  });
}
