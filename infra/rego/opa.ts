// Runs the `opa` program, which is needed only to compile.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const HOW_TO_GET =
  'Install version 1.0 or later (`brew install opa`, or see https://www.openpolicyagent.org/docs#running-opa), and put it on the PATH or name it in GATEHOUSE_OPA';
const TIME_LIMIT_MS = 300_000;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

export interface Outcome {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export interface OpaError {
  readonly message: string;
  readonly location?: { readonly file: string; readonly row: number; readonly col: number };
}

export interface Opa {
  /** All that the program says of its build. */
  readonly version: string;
  run(args: readonly string[], cwd?: string): Outcome;
}

export function findOpa(): Opa {
  const named = process.env.GATEHOUSE_OPA;
  const program = named?.includes('/') ? resolve(named) : named || 'opa';
  const run: Opa['run'] = (args, cwd) => runProgram(program, args, cwd);
  const { stdout: version } = run(['version']);
  if (!/^Version: [1-9]/.test(version)) {
    const found = JSON.stringify(version.split('\n')[0]);
    throw new Error(
      `\`${program} version\` says ${found}, which cannot compile Rego. ${HOW_TO_GET}`,
    );
  }
  return { version, run };
}

function runProgram(program: string, args: readonly string[], cwd?: string): Outcome {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    // `opa` takes any flag from a variable such as OPA_BUILD_OPTIMIZE, which the cache would miss.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^OPA_/.test(name))),
    timeout: TIME_LIMIT_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  if (!error) return { succeeded: status === 0, stdout, stderr };
  if ('code' in error && error.code === 'ENOENT') {
    throw new Error(`Rego is compiled by \`${program}\`, which was not found. ${HOW_TO_GET}`);
  }
  throw new Error(`\`${program} ${args[0]}\` failed: ${error.message}`);
}

/** Gives `work` a folder that holds the files, for as long as it runs. */
export function withFiles<T>(files: Record<string, string>, work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-rego-'));
  try {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What a command with `--format json` found wrong. */
export function errorsOf({ stdout, stderr }: Outcome): OpaError[] {
  try {
    const { errors }: { errors: OpaError[] } = JSON.parse(stderr || stdout);
    return [...errors];
  } catch {
    throw new Error(`opa failed: ${(stderr || stdout).trim()}`);
  }
}
