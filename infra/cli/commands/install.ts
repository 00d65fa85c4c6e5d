import { install as installIn } from '../../operate/install.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import { PROBE_PATIENCE_SECONDS } from '../../operate/probe.ts';
import {
  deployedClusterFrom,
  installationIn,
  type OperatingOptions,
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
    const deployed = await deployedClusterFrom(options);
    const kubeconfig = await openKubeconfig(options);
    const { server, ca, servername } = await kubeconfig.account();
    await installIn(deployed, installationIn(kubeconfig, options), {
      address: { server, ca, servername },
      force: options.force,
      patienceMs: options.wait * 1000,
    });
    print(`${server} is installed as ${deployed.cluster.name}`);
  });
