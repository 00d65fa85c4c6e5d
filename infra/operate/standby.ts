// A standby is a second stack that holds a cluster's policies, token and accounts, and is not called.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Address,
  addressInSameCluster,
  issuedCredentials,
  storeAccounts,
} from './accounts.ts';
import { applyConfigurations, type Installation, requireOwnConfigurations } from './apply.ts';
import { configurationsOf, type DeployedCluster } from './deployed-cluster.ts';
import { requireEndpoints } from './probe.ts';
import { requireTrialCall } from './trial-call.ts';
import { SETTLE_MS } from './uninstall.ts';

/**
 * Gives a stack that the cluster does not call the tokens with which to read it. It changes nothing
 * in the cluster, whose RBAC is that of the release that it calls.
 */
export async function prepareStandby(
  standby: DeployedCluster,
  installation: Installation,
  address: Address,
): Promise<void> {
  const { client, deployment } = installation;
  const accounts: string[] = [];
  for (const name of standby.cluster.accounts) {
    if ((await issuedCredentials(client, deployment, name)).token) accounts.push(name);
  }
  const issued = { ...standby, cluster: { ...standby.cluster, accounts } };
  const kept = await addressInSameCluster(issued, installation, address);
  await storeAccounts(issued, installation, kept);
}

/**
 * Points a cluster at another of its stacks. It writes nothing but webhook configurations, which no
 * webhook is asked about, so it works while the stack that the cluster has been calling is down.
 */
export async function switchTo(
  target: DeployedCluster,
  installation: Installation,
  { force = false, patienceMs }: { force?: boolean; patienceMs?: number },
): Promise<void> {
  await requireOwnConfigurations(installation, target.cluster.name);
  await requireEndpoints(target, force ? 'route' : 'access', patienceMs);
  await requireTrialCall(target, installation);
  await applyConfigurations(installation, configurationsOf(target));
  await sleep(SETTLE_MS);
}
