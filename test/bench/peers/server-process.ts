import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { freePort } from '../../harness/ports.ts';

/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10;
const START_LIMIT_MS = 60_000;

/** Starts a contestant, and resolves once it has answered `firstCall` correctly. */
export async function launch(contestant, firstCall, ca) {
  const port = await freePort();
  const { command, env, path } = contestant(firstCall.task, String(port));
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca }) });
  const headers = { 'content-type': 'application/json' };

  async function send({ body, check }) {
    const sent = performance.now();
    const outgoing = request({ host: '127.0.0.1', port, path, method: 'POST', headers, agent });
    const [response] = await once(outgoing.end(body), 'response');
    const answer = await text(response);
    const elapsedMs = performance.now() - sent;
    check(answer);
    return elapsedMs;
  }

  const spawned = performance.now();
  const child = spawn(command[0], command.slice(1), { env, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const stop = () => child.kill('SIGKILL') && exited;
  for (;;) {
    const failure = await isListening(port)
      .then(() => send(firstCall))
      .then(
        () => undefined,
        (error) => error,
      );
    if (!failure) break;
    if (child.exitCode !== null || performance.now() - spawned > START_LIMIT_MS) {
      await stop();
      throw new Error(`${command.join(' ')} never answered`, { cause: failure });
    }
    await sleep(2);
  }
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  return {
    startMs: performance.now() - spawned,
    send,
    stop,
    /** User and system time, of every thread. */
    cpuMs() {
      const [user, system] = proc('stat').split(') ')[1].split(' ').slice(11, 13).map(Number);
      return (user + system) * TICK_MS;
    },
    residentMb: () => (Number(/VmRSS:\s+(\d+)/.exec(proc('status'))[1]) * 1024) / 1e6,
  };
}

/** Far cheaper than a TLS attempt, which would take CPU from the process that is starting. */
async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
}
