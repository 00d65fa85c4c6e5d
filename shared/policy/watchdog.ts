// No timer fires during a busy loop or a runaway regular expression. So one thread, started once,
// reads a shared number that says when the main thread is due back in its event loop, and has V8
// end the code that is running if it is not. Watching costs the main thread two writes, and
// one timer serves the deadlines of all the work that is watched.
import type * as Inspector from 'node:inspector';
import { Worker } from 'node:worker_threads';
import { SharedTimer } from './shared-timer.ts';

/**
 * Without this option, Node exits when the code that is ended is a timer's own callback.
 * The stack and the local gateway both give it to every function.
 */
export const WATCHDOG_ENVIRONMENT = { NODE_OPTIONS: '--no-force-async-hooks-checks' };

/** Ends code that holds the thread for too long. The promise of that code never settles. */
export interface Watchdog {
  /** Lets some work hold the thread for this much longer, and then calls `onDue`. */
  allow(onDue: () => void, milliseconds: number): void;
  /** The work that was allowed with this `onDue` is over. */
  release(onDue: () => void): void;
}

/** Only for a process that is ours, since it ends whatever runs on the main thread. */
export function startWatchdog(): Watchdog {
  const due = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  const code = `(${patrol})(require('node:worker_threads').workerData, require('node:inspector'))`;
  new Worker(code, { eval: true, workerData: due, execArgv: [] })
    .on('error', ({ message }) => process.emitWarning(`the watchdog has stopped: ${message}`))
    .unref();
  const timer = new SharedTimer();
  const allowed = new Map<() => void, number>();
  // It cannot tell whose code is running, so it waits until everyone's time is up.
  const publish = () => {
    let latest = 0;
    for (const until of allowed.values()) latest = Math.max(latest, until);
    due[0] = latest;
  };
  return {
    allow(onDue, milliseconds) {
      timer.set(onDue, milliseconds);
      allowed.set(onDue, Date.now() + milliseconds);
      publish();
    },
    release(onDue) {
      timer.clear(onDue);
      allowed.delete(onDue);
      publish();
    },
  };
}

/** The watchdog's thread. It is sent there as text, so it can use nothing else of this file. */
function patrol(due: Float64Array, inspector: typeof Inspector): void {
  const POLL_MS = 25;
  // A main thread that is only waiting for a core uses no CPU, and will see to its timers itself.
  const GRACE_CPU_MS = 30;
  const RECOVERY_CPU_MS = 200;
  let overdue: { at: number; untilCpuMs: number } | undefined;
  setInterval(() => {
    const at = due[0];
    if (!at || Date.now() < at) return;
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000;
    if (overdue?.at !== at) overdue = { at, untilCpuMs: cpuMs + GRACE_CPU_MS };
    if (cpuMs < overdue.untilCpuMs) return;
    overdue.untilCpuMs = cpuMs + RECOVERY_CPU_MS;
    const session = new inspector.Session();
    session.connectToMainThread();
    session.post('Runtime.terminateExecution', () => session.disconnect());
  }, POLL_MS);
}
