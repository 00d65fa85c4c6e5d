import { Option } from 'commander';
import { stackOfRelease } from '../../manifests/release.ts';
import { reachCluster } from '../../operate/fleet-cluster.ts';
import {
  describeLingering,
  retireOldToken,
  rotatePathToken,
  stageToken,
} from '../../operate/rotate.ts';
import {
  deployedClusterFrom,
  entryFrom,
  fleetAccessFrom,
  type OperatingOptions,
  operatedFrom,
  operatingCommand,
  withCluster,
  withStack,
} from '../operating.ts';
import { wholeNumberUpTo } from '../options.ts';
import { print } from '../terminal.ts';

interface Options extends OperatingOptions {
  readonly grace: number;
  readonly stage?: boolean;
  readonly finish?: boolean;
}

export const rotate = withCluster(
  withStack(
    operatingCommand(
      'rotate',
      "Replace a cluster's token without refusing a request; safe to run again",
      ['rotate --cluster prod --context prod'],
    ),
  ),
)
  .option(
    '--grace <seconds>',
    'how long API servers get to pick up the new token',
    wholeNumberUpTo(3600),
    35,
  )
  .option('--stage', 'only make the new token valid, for a GitOps tool to roll out')
  .addOption(
    new Option(
      '--finish',
      'end the old bearer token, once every API server has the new one',
    ).conflicts('stage'),
  )
  .action(async (options: Options) => {
    const access = fleetAccessFrom(options);
    const entry = entryFrom(access.fleet, options);
    // Only the cluster can say which of two stacks it calls.
    const deployed = entry.standby
      ? (await operatedFrom(options)).deployed
      : await deployedClusterFrom(options);
    const { name, auth } = deployed.cluster;
    const again = `gatehouse rotate --cluster ${name}`;
    if (auth === 'mtls')
      throw new Error(
        `${name} has no token; give its API servers a new certificate with the same common name`,
      );
    if (auth === 'bearer' && !options.finish) {
      await stageToken(deployed);
      return print(
        `Both tokens are valid. Copy the files of \`gatehouse manifests --cluster ${name} --admission-config DIR\` to every control-plane node, wait two minutes, and run \`${again} --finish\`.`,
      );
    }
    if (options.stage) {
      await stageToken(deployed);
      return print(
        `Both tokens are valid. Roll out \`gatehouse manifests --cluster ${name}\`, and run \`${again}\`.`,
      );
    }
    if (auth === 'bearer') await retireOldToken(deployed);
    else {
      const cluster = await reachCluster(access, entry);
      const isIdle =
        deployed.cluster.stacks &&
        (await cluster.calledStack()) !== stackOfRelease(deployed.release);
      if (isIdle) await retireOldToken(await stageToken(deployed));
      else await rotatePathToken(deployed, cluster.installation, options.grace);
    }
    print(`Rotated. ${describeLingering(deployed.release)}`);
  });
