import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { Unavailable } from '../errors/unavailable.ts';
import { LAYER_VARIABLE } from '../lambda/settings.ts';

/** Not in the layer's own `lib`: Lambda would have Node load this C library in place of its own. */
export function layerLayout(layerDir: string, program: string) {
  const dir = join(layerDir, program);
  return { binary: join(dir, program), loader: join(dir, 'loader'), libraries: join(dir, 'lib') };
}

/** Starts a layer's program through the layer's loader. A static binary has none. */
export function commandInLayer(layerDir: string, program: string): [string, ...string[]] {
  const { binary, loader, libraries } = layerLayout(layerDir, program);
  return existsSync(loader) ? [loader, '--library-path', libraries, binary] : [binary];
}

/** Debian keeps servers in /usr/sbin, which is on the PATH of root alone. */
export function findOnPath(program: string): string | undefined {
  const dirs = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin'];
  return dirs.map((dir) => resolve(dir, program)).find(existsSync);
}

export function commandFor(program: string): [string, ...string[]] {
  const layerDir = process.env[LAYER_VARIABLE];
  if (layerDir) return commandInLayer(layerDir, program);
  const installed = findOnPath(program);
  if (!installed) throw new Unavailable(`${program} is neither in a layer nor on the PATH`);
  return [installed];
}
