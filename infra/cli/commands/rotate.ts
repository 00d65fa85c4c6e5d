import { Option } from 'commander';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import { retireOldToken, rotatePathToken, stageToken } from '../../operate/rotate.ts';
import {
  deployedClusterFrom,
  installationIn,
  type OperatingOptions,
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
    const deployed = await deployedClusterFrom(options);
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
    else
      await rotatePathToken(
        deployed,
        installationIn(await openKubeconfig(options), options),
        options.grace,
      );
    print('Rotated. The old token stops working within a minute.');
  });
