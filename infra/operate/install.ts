import { ServiceAccount } from '../../shared/kubernetes/resources.ts';
import { type Address, accountSecretOf, addressInSameCluster, storeAccounts } from './accounts.ts';
import {
  applyConfigurations,
  applyPrerequisites,
  type Installation,
  prunePrerequisites,
  requireOwnConfigurations,
} from './apply.ts';
import { configurationsOf, type DeployedCluster } from './deployed-cluster.ts';
import { requireEndpoints } from './probe.ts';
import { requireTrialCall } from './trial-call.ts';

export interface InstallOptions {
  readonly address: Address;
  /** Go on although this cluster is installed under another name, or that name elsewhere. */
  readonly force?: boolean;
}

/** Webhooks go in last, once every function has shown that it answers and can read the cluster. */
export async function install(
  deployed: DeployedCluster,
  installation: Installation,
  { address, force }: InstallOptions,
): Promise<void> {
  const { name, prerequisites } = deployed.cluster;
  await requireOwnConfigurations(installation, force ? undefined : name);
  const forFunctions = force
    ? address
    : await addressInSameCluster(deployed, installation, address);
  if (forFunctions.server !== address.server) {
    installation.report(
      `functions keep reading the cluster at ${forFunctions.server}; --force moves them`,
    );
  }
  await requireEndpoints(deployed, 'route');
  await requireTrialCall(deployed, installation);
  await applyPrerequisites(installation, prerequisites);
  await storeAccounts(deployed, installation, forFunctions);
  await requireEndpoints(deployed, 'access');
  await applyConfigurations(installation, configurationsOf(deployed));
  for (const { kind, metadata } of await prunePrerequisites(installation, prerequisites)) {
    if (kind === ServiceAccount.kind)
      await deployed.secrets.delete(accountSecretOf(deployed, metadata.name ?? ''));
  }
}
