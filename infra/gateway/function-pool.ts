import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { compileForLambda } from '../compiler/compile.ts';
import type { Completion, Invocation } from './runtime.ts';

export interface LocalFunction {
  readonly name: string;
  /** Holds `index.mjs`. */
  readonly dir: string;
  /** Is awaited before each process starts, for an artifact that is not there yet. */
  readonly build?: () => Promise<void>;
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  readonly reservedConcurrency?: number;
  /** The whole environment: nothing is inherited. */
  readonly env: Readonly<Record<string, string | undefined>>;
}

export type OnLog = (functionName: string, line: string) => void;

export class Throttled extends Error {}

/** Lambda would scale on. A laptop cannot, so further invocations wait their turn. */
const MAX_PROCESSES = 8;

/** As on Lambda, loading has a limit of its own, and does not count against the timeout. */
const INIT_SECONDS = 10;

let runtimeCode: string | undefined;

// A busy function would not notice that the gateway has gone, and a job would go on writing.
const alive = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of alive) child.kill('SIGKILL');
});

/** One function's execution environments: a process each, with one invocation at a time. */
export class FunctionPool {
  readonly #spec: LocalFunction;
  readonly #onLog: OnLog;
  readonly #processes = new Set<ChildProcess>();
  readonly #idle: ChildProcess[] = [];
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  #retired = false;

  constructor(spec: LocalFunction, onLog: OnLog) {
    this.#spec = spec;
    this.#onLog = onLog;
  }

  /** Takes and returns JSON text. Rejects if the function throws, dies or passes its timeout. */
  async invoke(event: string): Promise<string> {
    if (this.#running + this.#waiting.length >= (this.#spec.reservedConcurrency ?? Infinity))
      throw new Throttled();
    if (this.#running < MAX_PROCESSES) this.#running++;
    else await new Promise<void>((turn) => this.#waiting.push(turn));
    try {
      const child = this.#takeIdle() ?? (await this.#start());
      const completion = await this.#send(child, event);
      if (this.#retired) child.kill('SIGKILL');
      else this.#idle.push(child);
      if ('error' in completion) throw new Error(completion.error);
      return completion.result;
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  /** Lets invocations in flight finish, as a deploy does. */
  retire(): void {
    this.#retired = true;
    for (const child of this.#idle.splice(0)) child.kill('SIGKILL');
  }

  /** Ends every process now, and resolves once their logs are read. The next call starts cold. */
  async kill(): Promise<void> {
    this.#idle.length = 0;
    const closed = [...this.#processes].map(
      (child) => new Promise((done) => child.once('close', done).kill('SIGKILL')),
    );
    await Promise.all(closed);
  }

  #takeIdle(): ChildProcess | undefined {
    const child = this.#idle.pop();
    return !child || child.connected ? child : this.#takeIdle();
  }

  async #start(): Promise<ChildProcess> {
    const { name, dir, build, memoryMb, env } = this.#spec;
    if (build) await build();
    runtimeCode ??= compileForLambda("import './infra/gateway/runtime.ts';");
    const child = spawn(
      process.execPath,
      [`--max-old-space-size=${memoryMb}`, '--input-type=module', '--eval', runtimeCode],
      {
        cwd: dir,
        stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
        serialization: 'advanced',
        env: {
          AWS_LAMBDA_FUNCTION_NAME: name,
          AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memoryMb),
          LAMBDA_TASK_ROOT: dir,
          TZ: 'UTC',
          ...env,
        },
      },
    );
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.#onLog(name, line));
    }
    this.#processes.add(child);
    alive.add(child.once('exit', () => alive.delete(child)));
    // A write to a process that has just died fails, and its `close` reports that.
    thawPipeOf(child).on('error', () => {});
    child.on('error', (error) => this.#onLog(name, error.message));
    child.once('close', () => this.#processes.delete(child));
    await nextMessage(child, INIT_SECONDS);
    return child;
  }

  #send(child: ChildProcess, event: string): Promise<Completion> {
    const { timeoutSeconds } = this.#spec;
    const deadline = Date.now() + timeoutSeconds * 1000;
    thawPipeOf(child).write('.');
    child.send({ event, requestId: randomUUID(), deadline } satisfies Invocation);
    return nextMessage(child, timeoutSeconds);
  }
}

/** A byte on it wakes a frozen process. */
function thawPipeOf(child: ChildProcess): Writable {
  return child.stdio[4] as Writable;
}

/** Rejects if the process ends first, and ends one that takes too long. */
function nextMessage<T>(child: ChildProcess, timeoutSeconds: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`the function timed out after ${timeoutSeconds} s`));
      child.kill('SIGKILL');
    }, timeoutSeconds * 1000);
    const onClose = () => {
      clearTimeout(timer);
      reject(new Error('the function exited before it answered'));
    };
    child.once('close', onClose).once('message', (message: T) => {
      clearTimeout(timer);
      child.off('close', onClose);
      resolve(message);
    });
  });
}
