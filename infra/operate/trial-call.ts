import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import { isClusterError } from '../../shared/cluster/api.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import { ConfigMap } from '../../shared/kubernetes/resources.ts';
import { ownerLabels } from '../manifests/ownership.ts';
import {
  CONFIGURATION_OF_TYPE,
  type WebhookConfiguration,
  webhooksIn,
} from '../manifests/webhook-configuration.ts';
import { type Installation, installedConfigurations } from './apply.ts';
import { configurationsOf, type DeployedCluster } from './deployed-cluster.ts';
import { failedCallIn } from './own-webhooks.ts';

export const TRIAL_OBJECT = 'gatehouse-trial';
const TRIAL_LABEL = 'gatehouse.dev/trial';
const CALL = 'call.trial.gatehouse.dev';
const END = 'end.trial.gatehouse.dev';
const PATIENCE_MS = 30_000;
const ATTEMPTS = 3;

/**
 * A probe shows only that the operator can call the endpoint. The API server may still have no
 * egress or no credential, so before it is given a new URL it calls that URL for one test object.
 */
export async function requireTrialCall(
  deployed: DeployedCluster,
  installation: Installation,
): Promise<void> {
  const { client, deployment, report } = installation;
  const installed = webhooksIn(await installedConfigurations(client, deployment));
  const untried = webhooksIn(configurationsOf(deployed)).find(
    ({ clientConfig }) => !installed.some((live) => jsonEqual(live.clientConfig, clientConfig)),
  );
  if (!untried) return;
  const labels = { [TRIAL_LABEL]: randomUUID() };
  const trial = trialConfiguration(deployment, untried, labels);
  await client.apply(CONFIGURATION_OF_TYPE.mutator, trial, 'gatehouse');
  const result = await callThrough(installation, labels).finally(() =>
    client.delete(CONFIGURATION_OF_TYPE.mutator, trial.metadata),
  );
  if (!result) report("warning: the API server's own way to the endpoint could not be tried");
  if (!result?.failure) return;
  const { auth, name } = deployed.cluster;
  const remedy =
    auth === 'path'
      ? "check the control plane's egress"
      : `check its egress, and that it runs with the files of \`gatehouse manifests --cluster ${name} --admission-config DIR\``;
  throw new Error(
    `the API server cannot call ${deployed.host}: ${result.failure}; ${remedy}\nThe webhooks were left as they were.`,
  );
}

/**
 * The first webhook calls the endpoint, and the second names a service that does not exist.
 * Mutators run in order, so an error from the second shows that the first answered.
 */
function trialConfiguration(
  deployment: string,
  { clientConfig, timeoutSeconds }: MutatingWebhook,
  matchLabels: Record<string, string>,
): WebhookConfiguration {
  const common = {
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    timeoutSeconds,
    objectSelector: { matchLabels },
    rules: [
      { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] },
    ],
  };
  const nowhere = { service: { namespace: 'default', name: 'gatehouse-no-such-service' } };
  return {
    apiVersion: apiVersionOf(CONFIGURATION_OF_TYPE.mutator),
    kind: CONFIGURATION_OF_TYPE.mutator.kind,
    // Configurations run in the order of their names, and the installed ones may be broken.
    metadata: { name: `0-${deployment}-trial`, labels: ownerLabels(deployment) },
    webhooks: [
      { ...common, name: CALL, clientConfig },
      { ...common, name: END, clientConfig: nowhere },
    ],
  };
}

/** `undefined` if the API server never called the trial's webhooks. */
async function callThrough(
  { client }: Installation,
  labels: Record<string, string>,
): Promise<{ failure?: string } | undefined> {
  // The key is invalid, so the object gets as far as the mutators and is never stored.
  const object = {
    apiVersion: 'v1' as const,
    kind: 'ConfigMap' as const,
    metadata: { name: TRIAL_OBJECT, namespace: 'default', labels },
    data: { 'never stored': '' },
  };
  const failures: string[] = [];
  const end = Date.now() + PATIENCE_MS;
  while (failures.length < ATTEMPTS && Date.now() < end) {
    const error: unknown = await client.create(ConfigMap, object).catch((thrown) => thrown);
    const failure = failedCallIn(error, CALL);
    if (failure) failures.push(failure);
    // A denial by the first webhook also shows that the endpoint answered.
    else if (isClusterError(error) && [CALL, END].some((name) => `${error.cause}`.includes(name)))
      return {};
    await sleep(200);
  }
  return failures.length > 0 ? { failure: failures.at(-1) } : undefined;
}
