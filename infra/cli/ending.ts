// Policies are loaded into the command's own process. Whatever they do there, and whatever becomes
// of the output, the command alone says when the process ends and with which code.
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '../../shared/errors/describe.ts';
import { clipped } from '../report/bounds.ts';
import { COULD_NOT_RUN, endBy, STOP_SIGNALS } from './relaunch.ts';
import { output, tell } from './terminal.ts';

const MAX_FAULTS = 20;
const exit = process.exit.bind(process);
const faults = new Set<string>();

class ExitRefused extends Error {}

/** Something went wrong that no caller is waiting for. The command goes on, and will exit 2. */
export function noteFault(whole: string): void {
  const message = clipped(whole);
  if (faults.has(message) || faults.size >= MAX_FAULTS) return;
  faults.add(message);
  tell(message);
}

/** Those that have been noted. Node reports a rejection only once the running code has yielded. */
export async function faultsSoFar(): Promise<string[]> {
  // A whole turn lies between two timers. An immediate is lost if the one before it is stopped.
  await sleep(0);
  await sleep(0);
  return [...faults];
}

export function takeOverProcess(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // `output` hears of a failed write too, and progress that nobody reads is no reason to stop.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  output.on('error', (error) => {
    if (!isClosedPipe(error)) tell(`cannot write to standard output: ${error.message}`);
  });
  process.exit = (code) => {
    const refusal = new ExitRefused(`a policy called process.exit(${code ?? ''})`);
    noteFault(`${refusal.message}; it must return or throw instead`);
    throw refusal;
  };
  const noteUncaught = (error: unknown) => {
    if (error instanceof ExitRefused) return;
    noteFault(`an error was not handled, as when a policy omits an await: ${describeError(error)}`);
  };
  process.on('uncaughtException', noteUncaught).on('unhandledRejection', noteUncaught);
  // Nothing is left that could finish the command.
  process.on('beforeExit', () => exit(COULD_NOT_RUN));
  // Without a listener a signal ends even a busy process. tsx adds one that calls `process.exit`.
  for (const signal of STOP_SIGNALS) process.removeAllListeners(signal);
  process.on('disconnect', () => process.kill(process.pid, 'SIGHUP'));
  process.channel?.unref();
}

/** Ends the process once its output is written, whatever timers a policy has left. */
export async function end(code: number): Promise<never> {
  const hasFaults = (await faultsSoFar()).length > 0;
  await new Promise((flushed) => output.end(flushed));
  await new Promise((flushed) => process.stderr.write('', flushed));
  const final = hasFaults || output.errored ? COULD_NOT_RUN : code;
  // After any listener of a policy's, which could set another.
  process.on('exit', () => Object.assign(process, { exitCode: final }));
  return exit(final);
}

/** From now on a signal only resolves this. A second one cannot cut the cleaning up short. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((stop) => {
    for (const signal of STOP_SIGNALS) process.on(signal, () => stop(signal));
  });
}

/** A signal still ends the process during `work`, but what listens for `exit` runs first. */
export function unlessStopped<T>(work: () => Promise<T>): Promise<T> {
  void stopSignal().then((signal) => {
    process.once('exit', () => endBy(signal));
    exit(COULD_NOT_RUN);
  });
  return work();
}

/** Resolves when standard output or standard error can take no more. */
export function outputLost(): Promise<void> {
  return new Promise((lost) => {
    for (const stream of [output, process.stderr]) stream.once('error', () => lost());
  });
}

/** For a command that only shows things: a reader such as `head` may leave when it has enough. */
export function endWithReader(): void {
  output.once('error', (error) => exit(isClosedPipe(error) ? 0 : COULD_NOT_RUN));
}

function isClosedPipe(error: NodeJS.ErrnoException): boolean {
  return error.code === 'EPIPE';
}
