import { Option } from 'commander';
import { describeError } from '../../../shared/errors/describe.ts';
import { chooseCluster } from '../../config/deployment.ts';
import { type Fleet, type FleetCluster, findCluster } from '../../config/fleet.ts';
import { findDeployedStack } from '../../operate/deployed-stack.ts';
import { type FleetAccess, reachCluster, reachOneOfMany } from '../../operate/fleet-cluster.ts';
import { PROBE_PATIENCE_SECONDS } from '../../operate/probe.ts';
import { stackAddress } from '../../operate/stack-address.ts';
import { switchTo } from '../../operate/standby.ts';
import {
  fleetAccessFrom,
  type OperatingOptions,
  withClientCertificate,
  withCluster,
} from '../operating.ts';
import { command, wholeNumberUpTo } from '../options.ts';
import { print, tell } from '../terminal.ts';

interface Options extends OperatingOptions {
  readonly back?: boolean;
  readonly force?: boolean;
  readonly wait: number;
}

const switchCommand = withClientCertificate(
  withCluster(
    command('switch', 'Point clusters at their standby stack, even while their own is down', [
      'switch --cluster prod-eu',
      'switch --stack eu',
      'switch --stack eu --back',
    ]),
  ),
)
  .option('--cluster <name>', 'an entry of `clusters`')
  .addOption(
    new Option('--stack <name>', 'every cluster of this stack').conflicts(['cluster', 'context']),
  )
  .option('--back', 'point them at their own stack again')
  .option('--force', 'go on although a function cannot read the cluster')
  .option(
    '--wait <seconds>',
    'how long functions get to start answering',
    wholeNumberUpTo(3600),
    PROBE_PATIENCE_SECONDS,
  )
  .action(async (options: Options) => {
    const access = fleetAccessFrom(options);
    const switching = chosenClusters(access.fleet, options).map((entry) =>
      switchOne(access, entry, options).catch((error: unknown) => {
        tell(`${entry.name} was not switched: ${describeError(error)}`);
        process.exitCode = 2;
      }),
    );
    await Promise.all(switching);
  });

export { switchCommand as switch };

function chosenClusters(fleet: Fleet, options: Options): FleetCluster[] {
  const { clusters } = fleet;
  if (clusters.every(({ standby }) => standby === undefined))
    throw new Error(`no cluster of ${options.config} has a standby`);
  if (options.stack === undefined)
    return [findCluster(clusters, options) ?? chooseCluster(clusters, options.cluster)];
  const nameOf = (stack?: string) => stackAddress(fleet, stack).stackName;
  const served = clusters.filter(({ stack }) => nameOf(stack) === nameOf(options.stack));
  if (served.length === 0) throw new Error(`no cluster names the stack ${options.stack}`);
  return served;
}

async function switchOne(access: FleetAccess, entry: FleetCluster, options: Options) {
  if (entry.standby === undefined) throw new Error('it has no standby');
  const target = stackAddress(access.fleet, options.back ? entry.stack : entry.standby);
  const cluster = await (options.stack ? reachOneOfMany : reachCluster)(access, entry);
  if (!(await cluster.calledStack()))
    throw new Error('it has no webhooks; check its context, or run `gatehouse install`');
  const deployed = await cluster.servedBy(await findDeployedStack(target));
  await switchTo(deployed, cluster.installation, { ...options, patienceMs: options.wait * 1000 });
  print(`${entry.name} calls ${target.stackName}`);
}
