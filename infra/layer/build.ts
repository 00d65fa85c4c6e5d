import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandInLayer, layerLayout } from '../../shared/dry-run/locate.ts';
import { type Architecture, LAYER_MANIFEST } from '../artifacts/layer.ts';
import { architectureOf } from './elf.ts';
import { linkageOf } from './libraries.ts';

export interface BuiltLayer {
  readonly architecture: Architecture;
  /** The first line that the layer's copy printed for `-v`. */
  readonly version: string;
}

/** Fills `dir` with a program, its libraries and their loader. A failure leaves `dir` as it was. */
export function buildLayer(dir: string, program: string, binary: string): BuiltLayer {
  const architecture = architectureOf(binary);
  const { loader, libraries } = linkageOf(binary);
  const draft = `${dir}.new`;
  const layout = layerLayout(draft, program);
  rmSync(draft, { recursive: true, force: true });
  try {
    mkdirSync(layout.libraries, { recursive: true });
    copyExecutable(binary, layout.binary);
    if (loader) copyExecutable(loader, layout.loader);
    for (const [name, file] of libraries) copyExecutable(file, join(layout.libraries, name));
    writeFileSync(join(draft, LAYER_MANIFEST), `${JSON.stringify({ architecture })}\n`);
    const version = versionIn(draft, program, architecture);
    rmSync(dir, { recursive: true, force: true });
    renameSync(draft, dir);
    return { architecture, version };
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Lambda runs a function as another user than the one who owns its layer. */
function copyExecutable(from: string, to: string): void {
  copyFileSync(from, to);
  chmodSync(to, 0o755);
}

function versionIn(dir: string, program: string, architecture: Architecture): string {
  const [command, ...leading] = commandInLayer(dir, program);
  const options = { env: {}, encoding: 'utf8', timeout: 30_000 } as const;
  const { error, stdout, stderr, status } = spawnSync(command, [...leading, '-v'], options);
  const [said = ''] = (error?.message ?? `${stdout}${stderr}`).split('\n');
  // A loader that cannot start its program ends with 127.
  if (!error && status !== null && status < 126) return said;
  throw new Error(
    `the copy of ${program} does not start (${said}); build on ${architecture} Linux`,
  );
}
