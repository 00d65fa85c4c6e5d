import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { NODE_FLAGS } from '../../infra/cli/relaunch.ts';
import { packagePath } from '../../infra/package-root.ts';

const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** Starts a program. `stdout` and `stderr` grow as it runs, and `done` gives them with its code. */
export function start(program, args, { input, env, cwd } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  running.add(child);
  const handle = {
    pid: child.pid,
    stdout: '',
    stderr: '',
    exited: false,
    done: new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code) => {
        running.delete(child);
        handle.exited = true;
        resolve({ code, stdout: handle.stdout, stderr: handle.stderr });
      });
    }),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return handle.done;
    },
    /** Polls `ready`, and fails with the program's own words if it exits first. */
    async until(ready) {
      while (!(await ready())) {
        if (handle.exited) throw new Error(`${program} exited:\n${handle.stderr.slice(-3000)}`);
        await sleep(100);
      }
    },
  };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      handle[stream] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return handle;
}

export function run(program, args, options) {
  return start(program, args, options).done;
}

export function throughTsx(file) {
  return ['--import', packagePath('node_modules/tsx/dist/loader.mjs'), packagePath(file)];
}

export function startTypeScript(file, args, options) {
  return start(process.execPath, [...throughTsx(file), ...args], options);
}

/** What Node is given to run the CLI. */
export function cliArguments() {
  const builds = process.env.GATEHOUSE_TEST_BUILDS;
  return builds ? [builtCli(builds)] : throughTsx('infra/cli/main.ts');
}

/** With these flags the CLI is one process, which starts sooner and is simpler to measure. */
export function startGatehouse(args, options) {
  return start(process.execPath, [...NODE_FLAGS, ...cliArguments(), ...args], options);
}

/** The first test that needs it builds it. If two do so at once, either's will serve. */
function builtCli(builds) {
  const link = join(builds, 'cli');
  if (!existsSync(link)) {
    const dir = mkdtempSync(`${link}-`);
    execFileSync(process.execPath, [...throughTsx('test/harness/builds/cli.ts'), dir]);
    symlinkSync(dir, `${dir}.link`);
    renameSync(`${dir}.link`, link);
  }
  return join(link, 'main.mjs');
}

/** Runs the CLI to its end: `{ code, stdout, stderr }`. */
export function gatehouse(args, options) {
  return startGatehouse(args, options).done;
}
