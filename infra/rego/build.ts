import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { cached } from './cache.ts';
import { errorsOf, type Opa, type OpaError, withFiles } from './opa.ts';

export interface Bundle {
  readonly modules: readonly { name: string; text: string; isV1: boolean }[];
  readonly entrypoints: readonly string[];
  readonly capabilities: string;
}

const READ_BUNDLE = ['--bundle', 'bundle', '--capabilities=capabilities.json', '--v0-compatible'];
const TAR_BLOCK = 512;

class Refused extends Error {
  readonly errors: readonly OpaError[];

  constructor(errors: readonly OpaError[]) {
    super('opa refused the Rego');
    this.errors = errors;
  }
}

/** The module, or else what the first stage of the compiler that failed has to say. */
export function buildWasm(
  opa: Opa,
  bundle: Bundle,
): { wasm?: Buffer; errors: readonly OpaError[] } {
  const files = filesOf(bundle);
  const entrypoints = bundle.entrypoints.map((path) => `--entrypoint=${path}`);
  const args = ['build', ...READ_BUNDLE, '--target=wasm', '--output=built.tar.gz', ...entrypoints];

  function build(folder: string): Buffer {
    const { succeeded, stdout, stderr } = opa.run(args, folder);
    if (succeeded) return wasmIn(gunzipSync(readFileSync(join(folder, 'built.tar.gz'))));
    // Only `check` gives its errors as data.
    const check = opa.run(['check', ...READ_BUNDLE, '--format=json', '--max-errors=-1'], folder);
    throw new Refused(check.succeeded ? [{ message: (stderr || stdout).trim() }] : errorsOf(check));
  }

  try {
    return { wasm: cached([opa.version, args, files], () => withFiles(files, build)), errors: [] };
  } catch (error) {
    if (error instanceof Refused) return { errors: error.errors };
    throw error;
  }
}

function filesOf({ modules, capabilities }: Bundle): Record<string, string> {
  const versions = Object.fromEntries(modules.map(({ name, isV1 }) => [`*${name}`, isV1 ? 1 : 0]));
  return {
    ...Object.fromEntries(modules.map(({ name, text }) => [`bundle/${name}`, text])),
    'bundle/.manifest': JSON.stringify({ rego_version: 0, file_rego_versions: versions }),
    'capabilities.json': capabilities,
  };
}

function wasmIn(tar: Buffer): Buffer {
  for (let header = 0; header + TAR_BLOCK <= tar.length; ) {
    const name = tar.toString('latin1', header, tar.indexOf(0, header));
    const size = Number.parseInt(tar.toString('latin1', header + 124, header + 136), 8);
    const start = header + TAR_BLOCK;
    if (name.endsWith('/policy.wasm')) return tar.subarray(start, start + size);
    header = start + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;
  }
  throw new Error('opa built a bundle without policy.wasm');
}
