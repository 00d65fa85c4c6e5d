import { prepareIdleStack } from '../../operate/fleet-cluster.ts';
import { install as installIn } from '../../operate/install.ts';
import { PROBE_PATIENCE_SECONDS } from '../../operate/probe.ts';
import {
  type OperatingOptions,
  operatedFrom,
  operatingCommand,
  withClientCertificate,
  withCluster,
  withStack,
} from '../operating.ts';
import { wholeNumberUpTo } from '../options.ts';
import { print } from '../terminal.ts';

export const install = withClientCertificate(
  withCluster(
    withStack(
      operatingCommand('install', 'Probe a deployed stack, then point a cluster at it', [
        'install --cluster prod --context prod',
      ]),
    ),
  ),
)
  .option(
    '--force',
    'go on although the cluster is installed under another name, or the name in another cluster',
  )
  .option(
    '--wait <seconds>',
    'how long functions get to start answering after a deploy',
    wholeNumberUpTo(3600),
    PROBE_PATIENCE_SECONDS,
  )
  .action(async (options: OperatingOptions & { force?: boolean; wait: number }) => {
    const { cluster, deployed, idle } = await operatedFrom(options);
    const address = await cluster.address();
    await installIn(deployed, cluster.installation, {
      address,
      force: options.force,
      patienceMs: options.wait * 1000,
    });
    if (idle) await prepareIdleStack(cluster, idle);
    print(`${address.server} is installed as ${deployed.cluster.name}`);
  });
