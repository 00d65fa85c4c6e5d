import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { ClusterReader } from '../../shared/cluster/client.ts';
import { distinct } from '../../shared/json/distinct.ts';
import { jsonEqual } from '../../shared/json/values.ts';
import { matchesAny } from '../../shared/policy/exemptions.ts';
import { expiryWarnings } from '../config/expiry.ts';
import { CLUSTER_LABEL } from '../manifests/ownership.ts';
import { identityOf } from '../manifests/prerequisites.ts';
import { pathTokenOf, webhooksIn, withPathToken } from '../manifests/webhook-configuration.ts';
import { issuedCredentials, readStoredAccount } from './accounts.ts';
import { holds, installedConfigurations, resourceOf } from './apply.ts';
import { configurationsOf, type DeployedCluster } from './deployed-cluster.ts';
import { type Fault, probeAll } from './probe.ts';
import { unheededObjects } from './unheeded-objects.ts';

export interface Diagnosis {
  readonly faults: readonly Fault[];
  readonly warnings: readonly string[];
}

/** Compares a cluster with the deployed stack, and calls every endpoint. It changes nothing. */
export async function diagnose(
  deployed: DeployedCluster,
  client: ClusterReader,
): Promise<Diagnosis> {
  const { release, cluster, tokens } = deployed;
  const installed = await installedConfigurations(client, release.name);
  const installedAs = installed
    .map(({ metadata }) => metadata.labels?.[CLUSTER_LABEL])
    .find((name) => name && name !== cluster.name);
  if (installedAs)
    throw new Error(
      `this kubeconfig's cluster is installed as ${installedAs}, not ${cluster.name}; check --context`,
    );

  const wanted = configurationsOf(deployed);
  const drift = [
    ...staleTokens(deployed, webhooksIn(installed)),
    ...webhookDrift(
      webhooksIn(withPathToken(wanted, '-')),
      webhooksIn(withPathToken(installed, '-')),
    ),
    ...(await prerequisiteDrift(deployed, client)),
    ...(await accountDrift(deployed, client)),
  ];
  const remedy = `run \`gatehouse install --cluster ${cluster.name}\``;
  const failed = await probeAll(deployed, webhooksIn(wanted), 'access');
  const inThisCluster = release.functions.map(({ name, exemptions }) => ({
    name,
    exemptions: exemptions.filter(({ clusters }) => matchesAny(clusters, [cluster.name])),
  }));
  return {
    faults: [
      ...rollbackOf(deployed),
      ...distinct([...failed.values()]),
      ...drift.map((problem) => ({ problem, remedy })),
      ...(await unheededObjects(cluster.prerequisites, client)),
    ],
    warnings: [
      ...(tokens?.next
        ? [
            `a rotation is unfinished, so two tokens are valid; run \`gatehouse rotate --cluster ${cluster.name}\``,
          ]
        : []),
      ...expiryWarnings(inThisCluster),
    ],
  };
}

function rollbackOf({ rolledBack }: DeployedCluster): Fault[] {
  if (!rolledBack) return [];
  const consequence = rolledBack.redeployed
    ? 'and deployed since, so some of its functions may still run the release before'
    : 'and runs the release before';
  const problem = `the stack was rolled back at ${rolledBack.at}, ${consequence}`;
  return [{ problem, remedy: 'mend the release, and run `gatehouse rollout`' }];
}

/** What would keep a stack that the cluster does not call from taking over. */
export async function diagnoseStandby(
  standby: DeployedCluster,
  client: ClusterReader,
): Promise<Fault[]> {
  const failed = await probeAll(standby, webhooksIn(configurationsOf(standby)), 'access');
  const remedy = `run \`gatehouse install --cluster ${standby.cluster.name}\``;
  const stale = (await accountDrift(standby, client)).map((problem) => ({ problem, remedy }));
  return distinct([...failed.values(), ...stale]);
}

/** A webhook's name without `.<deployment>.gatehouse.dev`. One function may have several webhooks. */
function shortNameOf({ name }: MutatingWebhook): string {
  return name.split('.').slice(0, -3).join('.');
}

function staleTokens(
  { cluster, tokens }: DeployedCluster,
  installed: readonly MutatingWebhook[],
): string[] {
  if (cluster.auth !== 'path') return [];
  return installed
    .filter((webhook) => ![tokens?.token, tokens?.next].includes(pathTokenOf(webhook) ?? ''))
    .map((webhook) => `the webhook of ${shortNameOf(webhook)} has a stale token`);
}

function webhookDrift(
  wanted: readonly MutatingWebhook[],
  installed: readonly MutatingWebhook[],
): string[] {
  const named = (list: readonly MutatingWebhook[], { name }: MutatingWebhook) =>
    list.find((other) => other.name === name);
  const differences = wanted.flatMap((webhook) => {
    const live = named(installed, webhook);
    const loss = webhook.sideEffects === 'NoneOnDryRun' ? 'wakes' : 'judges';
    return live
      ? differencesOf(webhook, live)
      : [`${shortNameOf(webhook)} has no webhook, so it ${loss} nothing`];
  });
  const extra = installed.filter((live) => !named(wanted, live));
  const order = (list: readonly MutatingWebhook[], others: readonly MutatingWebhook[]) =>
    list
      .filter((webhook) => webhook.reinvocationPolicy && named(others, webhook))
      .map(({ name }) => name);
  return [
    ...differences,
    ...extra.map(
      (live) => `the webhook of ${shortNameOf(live)} is installed, but removed or off in the stack`,
    ),
    ...(jsonEqual(order(wanted, installed), order(installed, wanted))
      ? []
      : ['the mutators are installed in another order']),
  ];
}

function differencesOf(wanted: MutatingWebhook, live: MutatingWebhook): string[] {
  const subject = `the webhook of ${shortNameOf(wanted)}`;
  const fields = [
    ...new Set([...Object.keys(wanted), ...Object.keys(live)]),
  ] as (keyof MutatingWebhook)[];
  const drifted = fields.filter(
    (field) => field !== 'clientConfig' && !jsonEqual(wanted[field], live[field]),
  );
  return [
    ...(wanted.clientConfig.caBundle === live.clientConfig.caBundle
      ? []
      : [`${subject} has the wrong CA bundle`]),
    ...(wanted.clientConfig.url === live.clientConfig.url
      ? []
      : [`${subject} points at another URL`]),
    ...(drifted.length > 0
      ? [`${subject} has drifted from the stack in ${drifted.join(', ')}`]
      : []),
  ];
}

async function prerequisiteDrift(
  { cluster }: DeployedCluster,
  client: ClusterReader,
): Promise<string[]> {
  const found: string[] = [];
  for (const object of cluster.prerequisites) {
    const { name = '', namespace } = object.metadata;
    const live = await client.get(await resourceOf(client, object), { name, namespace });
    if (!live) found.push(`${identityOf(object)} is missing`);
    else if (!holds(live, object)) found.push(`${identityOf(object)} has drifted from the stack`);
  }
  return found;
}

/** This also covers jobs, which have no route to probe. */
async function accountDrift(deployed: DeployedCluster, client: ClusterReader): Promise<string[]> {
  const found: string[] = [];
  for (const name of deployed.cluster.accounts) {
    const stored = await readStoredAccount(deployed, name);
    const { token } = await issuedCredentials(client, deployed.release.name, name);
    if (!stored || stored.token !== token)
      found.push(`the stored cluster token of ${name} is ${stored ? 'stale' : 'missing'}`);
  }
  return found;
}
