import { resolve } from 'node:path';
import { findOnPath } from '../../../shared/dry-run/locate.ts';
import { layerOf } from '../../artifacts/layer.ts';
import { buildLayer } from '../../layer/build.ts';
import { type ConfigOption, command, deploymentFrom } from '../options.ts';
import { print } from '../terminal.ts';

export const layer = command('layer', 'Build the Lambda layer that holds a program', [
  'layer haproxy',
  'layer haproxy --binary /usr/local/sbin/haproxy',
])
  .argument('[program]', 'a layer that a function of the config needs', 'haproxy')
  .option('--binary <file>', "the program's Linux binary (default: the one on the PATH)")
  .action((program: string, options: ConfigOption & { binary?: string }) => {
    const deployment = deploymentFrom(options);
    const needed = deployment.functions.flatMap((planned) => layerOf(deployment, planned) ?? []);
    const dir = needed.find(({ name }) => name === program)?.dir;
    if (!dir) {
      const names = [...new Set(needed.map(({ name }) => name))].join(', ');
      const remedy = names ? `choose one of ${names}` : 'add the function first';
      throw new Error(`no function in ${options.config} needs the layer ${program}; ${remedy}`);
    }
    const binary = options.binary ? resolve(options.binary) : findOnPath(program);
    if (!binary) throw new Error(`${program} is not on the PATH; install it, or pass --binary`);
    const { architecture, version } = buildLayer(resolve(dir), program, binary);
    print(`${dir}  ${architecture}  ${version}`);
  });
