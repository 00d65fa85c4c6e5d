import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeError } from '../../../shared/errors/describe.ts';
import { judgedCluster } from '../../config/fleet.ts';
import { wokenJobsOf } from '../../config/wakes.ts';
import { LOOPBACK } from '../../gateway/loopback.ts';
import { type AccountFor, accountsThrough } from '../../local/accounts.ts';
import { startLocalStack } from '../../local/local-stack.ts';
import { lockFolder } from '../../local/lock.ts';
import {
  clearReadyFile,
  PREREQUISITES_FILE,
  WEBHOOKS_FILE,
  writeStateFiles,
} from '../../local/state-files.ts';
import { watchSources } from '../../local/watch.ts';
import { webhooksIn } from '../../manifests/webhook-configuration.ts';
import {
  applyConfigurations,
  applyPrerequisites,
  type Installation,
  installedConfigurations,
} from '../../operate/apply.ts';
import { type KubeconfigOptions, openKubeconfig } from '../../operate/kubeconfig.ts';
import { outputLost, stopSignal } from '../ending.ts';
import { printLog } from '../log-lines.ts';
import {
  type ConfigOption,
  command,
  deploymentFrom,
  wholeNumberUpTo,
  withKubeconfig,
} from '../options.ts';
import { shellWord } from '../shell-word.ts';
import { tell } from '../terminal.ts';

interface Options extends ConfigOption, KubeconfigOptions {
  readonly port: number;
  readonly state: string;
  readonly cluster?: string;
  readonly install?: boolean;
  readonly ownAccounts?: boolean;
  readonly prebuild?: boolean;
}

export const dev = withKubeconfig(
  command('dev', 'Serve the deployable artifacts over HTTPS on loopback, and rebuild on change', [
    'dev --port 8443 --state .gatehouse',
    'dev --kubeconfig test-cluster.yaml --install',
  ]),
  'the cluster that functions read',
)
  .option('--port <port>', '0 takes a free one', wholeNumberUpTo(65_535), 8443)
  .option('--state <dir>', 'for the CA, tokens, artifacts and manifests', '.gatehouse')
  .option(
    '--cluster <name>',
    'whose manifests go at the top of the state folder (default: that of --context, or the first)',
  )
  .option('--install', 'apply them to the cluster, and remove the webhooks on exit')
  .option(
    '--own-accounts',
    "read the cluster under each function's RBAC, not as the kubeconfig's user",
  )
  .option('--prebuild', 'build every function before serving (default: each at its first call)')
  .action(serve);

async function serve(options: Options): Promise<void> {
  const stateDir = resolve(options.state);
  let deployment = await deploymentFrom(options);
  const kubeconfig =
    options.kubeconfig || options.context ? await openKubeconfig(options) : undefined;
  if (options.install && !kubeconfig)
    throw new Error('--install changes a cluster, so name it with --kubeconfig or --context');
  const installation =
    options.install && kubeconfig
      ? { client: kubeconfig.client, deployment: deployment.name, report: tell }
      : undefined;
  if (installation) await refuseDeployedCluster(installation);

  const stopped = Promise.race([stopSignal(), outputLost()]);
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  lockFolder(stateDir);
  clearReadyFile(stateDir);
  // A woken job is known by its own account. As anyone else, it would be woken by its own writes.
  const accountFor: AccountFor = (place) => {
    const isWoken = wokenJobsOf(deployment).some(({ name }) => name === place.function);
    return accountsThrough(kubeconfig, { ownAccounts: isWoken || options.ownAccounts })(place);
  };
  const stack = await startLocalStack(deployment, {
    stateDir,
    port: options.port,
    accountFor,
    buildsLate: !options.prebuild,
    onLog: printLog,
  });

  async function publish(): Promise<void> {
    const { name: cluster } = judgedCluster(deployment.clusters, options);
    if (installation) {
      const { prerequisites, configurations } = stack.release(cluster);
      await applyPrerequisites(installation, prerequisites);
      await applyConfigurations(installation, configurations);
    }
    writeStateFiles(stateDir, deployment, stack, cluster);
  }

  async function rebuild(): Promise<void> {
    try {
      const next = await deploymentFrom(options);
      if (next.name !== deployment.name) throw new Error('a change of name needs a restart');
      await stack.deploy(next);
      deployment = next;
      await publish();
      tell('rebuilt');
    } catch (error) {
      tell(`${describeError(error)}\nstill serving the last good build`);
    }
  }

  function applyCommand(): string {
    const accounts = wokenJobsOf(deployment).length > 0 ? [PREREQUISITES_FILE] : [];
    const flags = [...accounts, WEBHOOKS_FILE].map(
      (file) => `-f ${shellWord(join(options.state, file))}`,
    );
    return `kubectl apply ${flags.join(' ')}`;
  }

  const files = () => [
    resolve(options.config),
    ...[...new Set(deployment.functions.map(({ sources }) => sources))].flat(),
  ];
  const stopWatching = await watchSources(files, join(stateDir, 'functions'), rebuild);
  try {
    await publish();
    tell(
      `serving ${[...new Set(deployment.functions.map(({ name }) => name.split('/')[0]))].join(', ')} on https://${stack.host}`,
    );
    if (!installation) tell(`to point a cluster on this machine at it: ${applyCommand()}`);
    await stopped;
  } finally {
    await stopWatching();
    // Webhooks go before their endpoint does.
    await Promise.resolve(installation && removeOwnWebhooks(installation, stack.host)).finally(
      stack.close,
    );
  }
}

/** Another run may have installed its own since, and is still serving them. */
async function removeOwnWebhooks(installation: Installation, host: string): Promise<void> {
  const { client, deployment } = installation;
  try {
    const webhooks = webhooksIn(await installedConfigurations(client, deployment));
    if (webhooks.some(({ clientConfig }) => clientConfig.url?.startsWith(`https://${host}/`))) {
      await applyConfigurations(installation, []);
    }
  } catch (cause) {
    throw new Error('the webhooks may still be installed; run `gatehouse uninstall`', { cause });
  }
}

/** Replacing a deployed stack's webhooks with loopback ones would lock that cluster out. */
async function refuseDeployedCluster({ client, deployment }: Installation): Promise<void> {
  const webhooks = webhooksIn(await installedConfigurations(client, deployment));
  if (webhooks.some(({ clientConfig }) => !clientConfig.url?.startsWith(`https://${LOOPBACK}:`))) {
    throw new Error(
      `this cluster has webhooks named ${deployment} that point elsewhere; use another cluster or name`,
    );
  }
}
