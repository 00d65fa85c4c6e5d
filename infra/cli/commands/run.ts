import { chooseCluster, chooseFunction, modeIn } from '../../config/deployment.ts';
import { withoutWakes } from '../../config/wakes.ts';
import { accountsThrough, ownAccountsIfInstalled } from '../../local/accounts.ts';
import { withLocalStack } from '../../local/temporary.ts';
import { type KubeconfigOptions, openKubeconfig } from '../../operate/kubeconfig.ts';
import { unlessStopped } from '../ending.ts';
import { printLog } from '../log-lines.ts';
import {
  type ConfigOption,
  command,
  deploymentFrom,
  inContextOf,
  withKubeconfig,
} from '../options.ts';

interface Options extends ConfigOption, KubeconfigOptions {
  readonly cluster?: string;
  readonly ownAccounts?: boolean;
}

export const run = withKubeconfig(
  command('run', 'Run one pass of a scheduled job on this machine', [
    'run hnc-reconcile --kubeconfig ~/.kube/config',
  ]),
  'the cluster to work on',
)
  .argument('<job>', 'its name in the config')
  .option('--cluster <name>', 'the entry of `clusters` to run as (default: the first)')
  .option(
    '--own-accounts',
    "without the job's service account, fail and do not act as the kubeconfig's user",
  )
  .action(async (name: string, options: Options) => {
    const deployment = await deploymentFrom(options);
    const job = chooseFunction(
      deployment.functions.filter(({ type }) => type === 'job'),
      name,
      'job',
    );
    const cluster = chooseCluster(deployment.clusters, options.cluster, { orFirst: true });
    if (modeIn(cluster, job) === 'off') {
      throw new Error(
        `${name} is off in ${cluster.name}; set its mode to enforce, or pass another --cluster`,
      );
    }
    const kubeconfig = await openKubeconfig(inContextOf(cluster, options));
    const accountFor = options.ownAccounts
      ? accountsThrough(kubeconfig, options)
      : ownAccountsIfInstalled(kubeconfig);
    await unlessStopped(() =>
      withLocalStack(
        withoutWakes({ ...deployment, functions: [job] }),
        { accountFor, onLog: printLog },
        (stack) => stack.runJob(name, cluster.name),
      ),
    );
  });
