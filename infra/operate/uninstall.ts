import { setTimeout as sleep } from 'node:timers/promises';
import { accountNamespace } from '../../shared/cluster/identity.ts';
import { describeError } from '../../shared/errors/describe.ts';
import { Namespace, ServiceAccount } from '../../shared/kubernetes/resources.ts';
import { accountSecretName } from '../../shared/secrets/layout.ts';
import { CLUSTER_LABEL, isOwnedBy } from '../manifests/ownership.ts';
import {
  applyConfigurations,
  type Installation,
  installedConfigurations,
  prunePrerequisites,
  requireOwnConfigurations,
} from './apply.ts';
import { openSecretStore } from './secret-store.ts';

/** API servers go on calling a deleted webhook until their watch delivers the news. */
const SETTLE_MS = 2_000;

/** Frees a cluster. It needs nothing but the cluster: neither the endpoint nor AWS has to answer. */
export async function uninstall(installation: Installation, clusterName?: string): Promise<void> {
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
  const secrets = openSecretStore();
  const accounts = removed.filter(({ kind }) => kind === ServiceAccount.kind);
  await Promise.all(
    accounts.map(async ({ metadata }) => {
      const name = accountSecretName({ deployment, function: metadata.name ?? '', cluster });
      await secrets.delete(name).then(
        () => report(`secret ${name} deleted`),
        (error: unknown) =>
          report(
            `secret ${name} is left, with a token that no longer works: ${describeError(error)}`,
          ),
      );
    }),
  );
}
