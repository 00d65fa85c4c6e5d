import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { WATCHDOG_ENVIRONMENT } from '../../shared/policy/watchdog.ts';

/** Node takes these only as it starts, and a `#!` line cannot pass them on every system. */
export const NODE_FLAGS = [
  WATCHDOG_ENVIRONMENT.NODE_OPTIONS,
  // For `path.matchesGlob`.
  '--disable-warning=ExperimentalWarning',
];

/**
 * Most commands compile once. For that, a thread to keep esbuild running costs more than it saves,
 * and so does most of esbuild's collecting of garbage. A process has to start with these: esbuild
 * hangs if the first changes after it was imported, as tsx imports it.
 */
const ESBUILD_SETTINGS = {
  ESBUILD_WORKER_THREADS: '0',
  ESBUILD_MAX_BUFFER: String(2 ** 30),
  GOGC: '400',
};

export const STOP_SIGNALS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** 1 is kept for findings, such as a denied manifest. */
export const COULD_NOT_RUN = 2;

export function hasNodeFlags(): boolean {
  return NODE_FLAGS.every((flag) => process.execArgv.includes(flag));
}

/** Runs this command line again under `NODE_FLAGS`, and ends as that process does. */
export function relaunch(): void {
  const args = [...process.execArgv, ...NODE_FLAGS, ...process.argv.slice(1)];
  const env = { ...ESBUILD_SETTINGS, ...process.env };
  // The channel carries nothing. It closes if this process is killed, and so tells the other.
  const child = spawn(process.execPath, args, { env, stdio: [...descriptorsFor(args), 'ipc'] });
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(signal));
  const fail = (cause: string) => {
    process.exitCode = COULD_NOT_RUN;
    console.error(`the command did not finish: ${cause}`);
  };
  child.on('error', ({ message }) => fail(message));
  child.on('exit', (code, signal) => {
    if (!signal) process.exitCode = code ?? COULD_NOT_RUN;
    else if (STOP_SIGNALS.includes(signal)) endBy(signal);
    else fail(`it was ended by ${signal}, which may mean that it ran out of memory`);
  });
}

/** The standard three, and at their own numbers those that a shell's `<(…)` has put into a path. */
function descriptorsFor(args: readonly string[]): (number | 'ignore')[] {
  const paths = [...args, process.env.KUBECONFIG].join(' ');
  const named = [...paths.matchAll(/\/(?:dev|proc\/self)\/fd\/(\d{1,4})\b/g)].map(([, fd]) =>
    Number(fd),
  );
  const kept = [0, 1, 2, ...named.filter((fd) => existsSync(`/dev/fd/${fd}`))];
  return Array.from({ length: Math.max(...kept) + 1 }, (_, fd) =>
    kept.includes(fd) ? fd : 'ignore',
  );
}

/** A shell leaves a loop only if the command died of the signal. */
export function endBy(signal: NodeJS.Signals): void {
  // The first process of a container cannot die that way.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal).kill(process.pid, signal);
}
