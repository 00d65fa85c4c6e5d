import { setTimeout as sleep } from 'node:timers/promises';
import { accountNamespace } from '../../shared/cluster/identity.ts';
import { Namespace } from '../../shared/kubernetes/resources.ts';
import { CLUSTER_LABEL, isOwnedBy, stackCalledBy } from '../manifests/ownership.ts';
import { type AccountStore, deleteStoredAccounts } from './accounts.ts';
import {
  applyConfigurations,
  type Installation,
  installedConfigurations,
  prunePrerequisites,
  requireOwnConfigurations,
} from './apply.ts';

/** An API server keeps calling a deleted webhook until its watch reports the deletion. */
export const SETTLE_MS = 2_000;

/**
 * Removes a deployment from a cluster. Neither the endpoint nor AWS has to answer. `storesOf` gives
 * the stacks that hold tokens of the cluster, which is installed under this name and calls this stack.
 */
export async function uninstall(
  installation: Installation,
  clusterName: string | undefined,
  storesOf: (cluster: string, called: string) => AccountStore[],
): Promise<void> {
  const { client, deployment, report } = installation;
  await requireOwnConfigurations(installation, clusterName);
  const [installed] = await installedConfigurations(client, deployment);
  await applyConfigurations(installation, []);
  if (installed) await sleep(SETTLE_MS);
  else report(`this cluster has no webhooks named ${deployment}`);

  const removed = await prunePrerequisites(installation, []);
  const namespace = await client.get(Namespace, { name: accountNamespace(deployment) });
  if (
    namespace &&
    isOwnedBy(deployment, namespace.metadata.labels) &&
    !namespace.metadata.deletionTimestamp
  ) {
    await client.delete(Namespace, { name: namespace.metadata.name });
    report(`Namespace ${namespace.metadata.name} deleted`);
  }

  const cluster = installed?.metadata.labels?.[CLUSTER_LABEL];
  if (!cluster) return;
  for (const store of storesOf(cluster, stackCalledBy(installed) ?? deployment))
    await deleteStoredAccounts(store, installation, cluster, removed);
}
