// The watchdog ends a policy at its deadline. But a policy's code also runs when no deadline does:
// in a timer or a promise that it left behind, or as its declaration is read. The command's own
// work may hold the thread for as long, so only the stack can tell the two apart.
import type * as Inspector from 'node:inspector';
import { type MessagePort, Worker } from 'node:worker_threads';
import { startWatchdog, type Watchdog } from '../../shared/policy/watchdog.ts';
import { LOAD_LIMIT_MS } from '../loaders/modules.ts';
import { policyFileIn } from '../loaders/stack-traces.ts';
import { noteFault } from './ending.ts';

const BEAT_MS = 250;
/** The loader's own limit comes first, since it gives an error that a caller can catch. */
const MAX_SAMPLES = LOAD_LIMIT_MS / BEAT_MS;
const SAMPLER = 'gatehouse.sampleStack';

const underDeadline = new Set<() => void>();
let isStarted = false;
/** How often a policy's code was found running since the event loop last turned. */
let samples = 0;

/** For the commands that run policies in their own process. */
export function policyWatchdog(): Watchdog {
  const watchdog = startWatchdog();
  return {
    allow(onDue, milliseconds) {
      underDeadline.add(onDue);
      watchdog.allow(onDue, milliseconds);
    },
    release(onDue) {
      underDeadline.delete(onDue);
      watchdog.release(onDue);
    },
  };
}

/** Ends a policy's code that holds the thread outside any deadline, and notes the fault. */
export function guardAgainstStalls(): void {
  if (isStarted) return;
  isStarted = true;
  Object.assign(globalThis, { [Symbol.for(SAMPLER)]: hasStalled });
  const code = `(${patrol})(require('node:worker_threads'), require('node:inspector'))`;
  const workerData = { beatMs: BEAT_MS, expression: `globalThis[Symbol.for('${SAMPLER}')]()` };
  const thread = new Worker(code, { eval: true, workerData, execArgv: [] });
  thread.unref();
  setInterval(() => {
    samples = 0;
    thread.postMessage('beat');
  }, BEAT_MS).unref();
}

/** Runs on top of whatever holds the main thread, so that its stack is part of this one's. */
function hasStalled(): boolean {
  if (underDeadline.size > 0) return false;
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = Infinity;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  const module = policyFileIn(stack);
  if (!module || ++samples <= MAX_SAMPLES) return false;
  samples = 0;
  noteFault(`${module} was stopped after it had run for ${LOAD_LIMIT_MS / 1000} s without a pause`);
  return true;
}

interface Thread {
  readonly parentPort: MessagePort;
  readonly workerData: { readonly beatMs: number; readonly expression: string };
}

/** The guard's thread. It is sent there as text, so it can use nothing else of this file. */
function patrol({ parentPort, workerData }: Thread, inspector: typeof Inspector): void {
  const PATIENCE_BEATS = 4;
  let missed = 0;
  let isAsking = false;
  parentPort.on('message', () => {
    missed = 0;
  });
  setInterval(() => {
    if (++missed <= PATIENCE_BEATS || isAsking) return;
    isAsking = true;
    const session = new inspector.Session();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: workerData.expression }, (_, answer) => {
      if (answer?.result.value)
        session.post('Runtime.terminateExecution', () => session.disconnect());
      else session.disconnect();
      isAsking = false;
    });
  }, workerData.beatMs);
}
