import { stackOfRelease } from '../manifests/release.ts';
import {
  type Address,
  addressInSameCluster,
  deleteStoredAccounts,
  storeAccounts,
} from './accounts.ts';
import {
  applyConfigurations,
  applyPrerequisites,
  type Installation,
  prunePrerequisites,
  requireOwnConfigurations,
} from './apply.ts';
import { requireMeantCluster } from './cluster-identity.ts';
import { configurationsOf, type DeployedCluster } from './deployed-cluster.ts';
import { requireEndpoints } from './probe.ts';
import { requireTrialCall } from './trial-call.ts';

export interface InstallOptions {
  readonly address: Address;
  /** Go on although this cluster is installed under another name, or that name elsewhere. */
  readonly force?: boolean;
  /** How long functions get to start answering, and then again to read the cluster. */
  readonly patienceMs?: number;
  /** For the webhook configurations. */
  readonly annotations?: Record<string, string>;
  /** Runs after every check has passed. If it throws, the webhooks stay as they were. */
  beforeWebhooks?(): Promise<void>;
}

/** Webhooks go in last, once every function has shown that it answers and can read the cluster. */
export async function install(
  deployed: DeployedCluster,
  installation: Installation,
  { address, force, patienceMs, annotations, beforeWebhooks }: InstallOptions,
): Promise<void> {
  const { name, prerequisites } = deployed.cluster;
  await requireOwnConfigurations(installation, force ? undefined : name);
  if (!force) await requireMeantCluster(deployed, installation, address);
  const forFunctions = force
    ? address
    : await addressInSameCluster(deployed, installation, address);
  if (forFunctions.server !== address.server) {
    installation.report(
      `functions keep reading the cluster at ${forFunctions.server}; --force moves them`,
    );
  }
  await requireEndpoints(deployed, 'route', patienceMs);
  await requireTrialCall(deployed, installation);
  await applyPrerequisites(installation, prerequisites);
  await storeAccounts(deployed, installation, forFunctions);
  await requireEndpoints(deployed, 'access', patienceMs);
  await beforeWebhooks?.();
  await applyConfigurations(installation, configurationsOf(deployed), annotations);
  const pruned = await prunePrerequisites(installation, prerequisites);
  const store = { secrets: deployed.secrets, stack: stackOfRelease(deployed.release) };
  await deleteStoredAccounts(store, installation, name, pruned);
}
