import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import { callerSegment } from '../../shared/lambda/paths.ts';
import type { Cluster, Deployment } from '../config/deployment.ts';
import { lambdasOf, timeoutSecondsOf } from '../config/lambdas.ts';
import { packagePath } from '../package-root.ts';
import { ownConditionsOf } from './own-conditions.ts';
import { CLUSTER_LABEL, ownerLabels } from './ownership.ts';
import { type PlannedWebhook, webhooksOf } from './sharing.ts';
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
  return Object.entries(CONFIGURATION_OF_TYPE)
    .map(([type, resource]) => ({
      apiVersion: apiVersionOf(resource),
      kind: resource.kind,
      metadata: { name, labels: { ...ownerLabels(name), [CLUSTER_LABEL]: cluster.name } },
      webhooks: entriesFor(deployment, cluster, webhooksOf(deployment, cluster, type), caBundle),
    }))
    .filter(({ webhooks }) => webhooks.length > 0);
}

/** Every field that the API server would default is stated, so that any difference is drift. */
function entriesFor(
  deployment: Deployment,
  cluster: Cluster,
  webhooks: readonly PlannedWebhook[],
  caBundle: string,
): MutatingWebhook[] {
  const lambdas = lambdasOf(deployment);
  const token = cluster.auth === 'path' ? `/${TOKEN_PLACEHOLDER}` : '';
  return webhooks.map((webhook) => {
    const { lambda, policies, failurePolicy, reinvocationPolicy, filter } = webhook;
    const serving = lambdas.find(({ name }) => name === lambda);
    const number = webhooks.filter((other) => other.lambda === lambda).indexOf(webhook) + 1;
    const caller = callerSegment(
      cluster.name,
      serving?.bundle ? policies.map(({ name }) => name) : [],
    );
    return {
      name: webhookName(deployment.name, number === 1 ? lambda : `${lambda}.${number}`),
      admissionReviewVersions: ['v1'],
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
      clientConfig: { url: `https://${HOST_PLACEHOLDER}/${lambda}/${caller}${token}`, caBundle },
    };
  });
}
