import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Unavailable } from '../errors/unavailable.ts';
import { commandFor } from './locate.ts';
import { FILE_NAME_RULE, type Files, isFileName } from './model/program.ts';

/** One run of a program that checks a configuration. */
export interface CheckerRun {
  /** A name, looked for in the function's layer or, without one, on this machine's PATH. */
  readonly program: string;
  readonly args: readonly string[];
  readonly files: Files;
  readonly signal: AbortSignal;
}

/** How a checker ended. */
export interface CheckerResult {
  readonly code: number;
  /** Standard output and error. Of a long one, only the first and last lines. */
  readonly output: string;
}

/** For each end of the output. A flood of warnings must not push out the errors that follow it. */
const KEPT_CHARACTERS = 32_768;

/**
 * Runs a program on `files`, in a new directory and with an empty environment. It does not confine
 * the program: refuse, beforehand, a configuration that would have it read or run anything else.
 */
export async function runChecker(run: CheckerRun): Promise<CheckerResult> {
  // A policy can be interrupted up to its first await, and that would skip the `finally`.
  await Promise.resolve();
  run.signal.throwIfAborted();
  const dir = mkdtempSync(join(tmpdir(), 'gatehouse-check-'));
  try {
    for (const [name, content] of run.files) {
      if (!isFileName(name)) throw new Error(`a file name ${FILE_NAME_RULE}`);
      writeFileSync(join(dir, name), content);
    }
    return await runIn(dir, run);
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

function runIn(cwd: string, { program, args, signal }: CheckerRun): Promise<CheckerResult> {
  const [command, ...leading] = commandFor(program);
  return new Promise((resolve, reject) => {
    const child = spawn(command, [...leading, ...args], {
      cwd,
      env: {},
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = boundedText();
    const killGroup = () => {
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // All of it has exited.
      }
    };
    // Without waiting for the exit: Lambda freezes a function once it has answered.
    const abort = () => {
      killGroup();
      reject(signal.reason);
    };
    signal.addEventListener('abort', abort, { once: true });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', output.add);
    }
    child.on('exit', killGroup);
    child.on('error', (cause) => reject(new Unavailable(`${program} cannot be run`, { cause })));
    child.on('close', (code, stoppedBy) => {
      signal.removeEventListener('abort', abort);
      if (code === null) reject(new Unavailable(`${program} was stopped by ${stoppedBy}`));
      else resolve({ code, output: output.text().replaceAll(`${cwd}/`, '') });
    });
  });
}

function boundedText() {
  let [head, tail, cut] = ['', '', false];
  return {
    add(chunk: string) {
      const room = KEPT_CHARACTERS - head.length;
      head += chunk.slice(0, room);
      tail += chunk.slice(room);
      cut ||= tail.length > KEPT_CHARACTERS;
      tail = tail.slice(-KEPT_CHARACTERS);
    },
    /** Whole lines only: half of a Secret value would not be recognised as one. */
    text() {
      if (!cut) return head + tail;
      return `${head.slice(0, head.lastIndexOf('\n') + 1)}…${tail.replace(/^[^\n]*/, '')}`;
    },
  };
}
