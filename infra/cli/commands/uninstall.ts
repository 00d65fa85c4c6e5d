import { reachCluster, uninstallFrom } from '../../operate/fleet-cluster.ts';
import {
  entryFrom,
  fleetAccessFrom,
  type OperatingOptions,
  operatingCommand,
  withCluster,
} from '../operating.ts';

export const uninstall = withCluster(
  operatingCommand(
    'uninstall',
    'Remove the webhooks and accounts from a cluster, even while the endpoint is down',
    ['uninstall --cluster prod --context prod'],
  ),
).action(async (options: OperatingOptions) => {
  const access = fleetAccessFrom(options);
  // Whatever name it is installed under, the cluster is freed unless --cluster says otherwise.
  const { context } = entryFrom(access.fleet, options);
  await uninstallFrom(access.fleet, await reachCluster(access, { name: options.cluster, context }));
});
