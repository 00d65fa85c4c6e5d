// What the installer does to a cluster for each of CloudFormation's requests.

import { isClusterError } from '../../shared/cluster/api.ts';
import { createClusterClient } from '../../shared/cluster/client.ts';
import { eksAccount } from '../../shared/cluster/eks-account.ts';
import { httpsTransport } from '../../shared/cluster/transport.ts';
import { CLUSTER_LABEL, stackCalledBy } from '../manifests/ownership.ts';
import { type WebhookConfiguration, webhooksIn } from '../manifests/webhook-configuration.ts';
import { type Installation, installedConfigurations } from './apply.ts';
import { absentIfNoSuchResource, isAccessDenied } from './aws-clients.ts';
import { type DeployedCluster, deployedClusterIn } from './deployed-cluster.ts';
import { install } from './install.ts';
import {
  type InstallerEvent,
  type InstallerProperties,
  originOf,
  physicalIds,
} from './installer-event.ts';
import { readRelease } from './read-release.ts';
import { retry } from './retry.ts';
import { openSecretStore } from './secret-store.ts';
import type { StackPhase } from './stack-phase.ts';
import { uninstall } from './uninstall.ts';

/**
 * Holds the logical ID of the resource that put a configuration in. A cancelled Create never gets
 * to report a physical ID, so its Delete reads this instead.
 */
const INSTALLED_BY = 'gatehouse.dev/installed-by';

export interface InstallerRun {
  readonly event: InstallerEvent;
  readonly signal: AbortSignal;
  /** How long to wait for a new grant, access entry or route to apply. */
  readonly patienceMs: number;
  /** The ID to answer with. Steps keep it current, since a failure is answered with it too. */
  physicalId: string;
  report(message: string): void;
  /** `undefined` if CloudFormation does not say. */
  readPhase(): Promise<StackPhase | undefined>;
}

export async function createOrUpdate(run: InstallerRun): Promise<void> {
  const { RequestType, LogicalResourceId, ResourceProperties } = run.event;
  const { cluster, eks, host, release } = ResourceProperties;
  const reached = await reachCluster(run);
  if (!reached) throw new Error(`there is no EKS cluster ${eks}`);
  const { installation, server, installed } = reached;
  const deployed = await onceAuthorized(run, async () =>
    deployedClusterIn({ host, release: await readRelease(release) }, cluster),
  );
  const standby = deployed.cluster.stacks?.standby;
  if (standby && installed.some((one) => stackCalledBy(one) === standby)) {
    if (RequestType === 'Create') run.physicalId = physicalIds(ResourceProperties).adopted;
    return run.report(`the webhooks stay: the cluster has been switched to ${standby}`);
  }
  // There is no kubectl context to get wrong: the config names the cluster.
  const options = { address: { server }, force: true, patienceMs: run.patienceMs };
  const origin = RequestType === 'Update' ? originOf(run.event) : undefined;
  // An update keeps its ID. A new one would make CloudFormation send a Delete for the old one.
  if (origin === 'installed' || origin === 'adopted')
    return install(deployed, installation, options);

  const ids = physicalIds(ResourceProperties);
  const adopting = callsStackAs(deployed, installed);
  // With no webhooks to protect, the Delete may clear away whatever a failure leaves behind.
  if (installed.length === 0) run.physicalId = ids.installed;
  await install(deployed, installation, {
    ...options,
    annotations: adopting ? undefined : { [INSTALLED_BY]: LogicalResourceId },
    async beforeWebhooks() {
      // CloudFormation does not wait for a Create that it has cancelled, so its Delete may be over.
      const phase = await run.readPhase();
      if (phase === 'reverting' || phase === 'deleting')
        throw new Error('the stack is being rolled back, so the webhooks were left as they were');
      run.physicalId = adopting ? ids.adopted : ids.installed;
    },
  });
}

export async function remove(run: InstallerRun, phase: StackPhase | undefined): Promise<void> {
  const { LogicalResourceId, ResourceProperties } = run.event;
  const origin = originOf(run.event);
  const leave = (reason: string) => run.report(`the webhooks stay: ${reason}`);
  if (origin === 'untouched') return;
  if (origin === 'adopted' && phase === 'reverting') return leave('they predate this deploy');
  if (origin === 'adopted' && !phase)
    throw new Error("cannot tell a rollback from a removal without the stack's status; try again");

  const reached = await reachCluster(run);
  // A cluster that has been deleted must not block the deletion of the stack.
  if (!reached) return;
  const { labels, annotations } = reached.installed[0]?.metadata ?? {};
  if (!origin && annotations?.[INSTALLED_BY] !== LogicalResourceId)
    return leave('the cancelled deploy did not install them');
  const installedAs = labels?.[CLUSTER_LABEL] ?? ResourceProperties.cluster;
  if (phase === 'deploying' && installedAs !== ResourceProperties.cluster)
    return leave(`the cluster is now installed as ${installedAs}`);
  if (pointElsewhere(reached.installed, ResourceProperties))
    return leave('they call another stack');
  await uninstall(reached.installation, undefined, (_, stack) => [
    { stack, secrets: openSecretStore() },
  ]);
}

/** Two stacks of one name, in two accounts, differ only in the API that their webhooks call. */
function pointElsewhere(
  installed: readonly WebhookConfiguration[],
  { deployment, stack = deployment, host }: InstallerProperties,
): boolean {
  const hosts = webhooksIn(installed).map(
    ({ clientConfig }) => clientConfig.url?.split('/')[2] ?? '',
  );
  return (
    installed.some((one) => stackCalledBy(one) !== stack) ||
    hosts.some((other) => other !== host && other.includes('.execute-api.'))
  );
}

/** Under another entry's name the webhooks are not adopted: a rollback may remove this entry. */
function callsStackAs(
  { host, cluster }: DeployedCluster,
  installed: readonly WebhookConfiguration[],
): boolean {
  return webhooksIn(
    installed.filter(({ metadata }) => metadata.labels?.[CLUSTER_LABEL] === cluster.name),
  ).some(({ clientConfig }) => clientConfig.url?.startsWith(`https://${host}/`));
}

/** `undefined` if EKS has no such cluster. */
async function reachCluster(run: InstallerRun) {
  const { signal, report } = run;
  const { deployment, eks } = run.event.ResourceProperties;
  const signIn = eksAccount(eks);
  const connection = await onceAuthorized(run, () =>
    signIn({ signal, renew: false }).catch(absentIfNoSuchResource),
  );
  if (!connection) return undefined;
  const client = createClusterClient(httpsTransport(signIn), signal);
  const installation: Installation = { client, deployment, report };
  const installed = await onceAuthorized(run, () => installedConfigurations(client, deployment));
  return { installation, installed, server: connection.server };
}

/** The same deploy changes the role's policy and its access entry, and both apply with a delay. */
function onceAuthorized<T>({ patienceMs }: InstallerRun, call: () => Promise<T>): Promise<T> {
  const passes = (error: unknown) =>
    isAccessDenied(error) || isClusterError(error, 401) || isClusterError(error, 403);
  return retry(call, { patienceMs, passes });
}
