import { resolve } from 'node:path';
import { findOnPath } from '../../../shared/dry-run/locate.ts';
import { type Layer, layerOf } from '../../artifacts/layer.ts';
import { buildLayer } from '../../layer/build.ts';
import { builtInModules } from '../../loaders/built-ins.ts';
import { type ConfigOption, command, deploymentFrom } from '../options.ts';
import { print } from '../terminal.ts';

export const layer = command('layer', 'Build the Lambda layer that holds a program', [
  'layer',
  'layer nginx --binary /usr/local/sbin/nginx',
])
  .argument(
    '[program]',
    "a layer that a function of the config needs (default: the built-ins' one, or the only one)",
  )
  .option('--binary <file>', "the program's Linux binary (default: the one on the PATH)")
  .action(async (named: string | undefined, options: ConfigOption & { binary?: string }) => {
    const deployment = await deploymentFrom(options);
    const builtIns = [...builtInModules().values()];
    const needed = deployment.functions.flatMap((planned) => {
      const found = layerOf(deployment, planned);
      return found ? { ...found, forBuiltIn: builtIns.includes(planned.module) } : [];
    });
    const program =
      named ?? onlyName(needed.filter(({ forBuiltIn }) => forBuiltIn)) ?? onlyName(needed);
    const dir = needed.find(({ name }) => name === program)?.dir;
    if (!program || !dir) {
      const names = [...new Set(needed.map(({ name }) => name))].join(', ');
      const remedy = names ? `choose one of ${names}` : 'add the function first';
      const wanted = named ? `the layer ${named}` : 'a layer';
      const fault =
        names && !named
          ? `the functions in ${options.config} need several layers`
          : `no function in ${options.config} needs ${wanted}`;
      throw new Error(`${fault}; ${remedy}`);
    }
    const binary = options.binary ? resolve(options.binary) : findOnPath(program);
    if (!binary) throw new Error(`${program} is not on the PATH; install it, or pass --binary`);
    const { architecture, version } = buildLayer(resolve(dir), program, binary);
    print(`${dir}  ${architecture}  ${version}`);
  });

function onlyName([first, ...others]: readonly Layer[]): string | undefined {
  return others.every(({ name }) => name === first?.name) ? first?.name : undefined;
}
