import { statSync } from 'node:fs';
import { join } from 'node:path';
import { buildDeployment } from '../../artifacts/build.ts';
import { lockFolder } from '../../local/lock.ts';
import { type ConfigOption, command, deploymentFrom } from '../options.ts';
import { print } from '../terminal.ts';

export const build = command('build', 'Write the artifacts that CDK deploys', ['build --out dist'])
  .option('--out <dir>', 'where to write <function>/index.mjs', 'dist')
  .action(async (options: ConfigOption & { out: string }) => {
    const deployment = await deploymentFrom(options);
    lockFolder(options.out);
    for (const { dir } of buildDeployment(deployment, options.out)) {
      const file = join(dir, 'index.mjs');
      print(`${file}  ${Math.round(statSync(file).size / 1000)} kB`);
    }
  });
