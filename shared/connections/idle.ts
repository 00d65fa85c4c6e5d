import type { Agent } from 'node:http';

/** Load balancers and firewalls forget a connection, some without a word, after four minutes. */
const BEFORE_IT_IS_FORGOTTEN_MS = 180_000;

/**
 * Gives a function to call before each request, which closes the agent's connections that have
 * been idle for too long. It goes by the clock, since a frozen function runs no timer, and has not
 * yet seen the other side hang up when it makes its first request.
 */
export function idleCloserOf(agent: Agent): (longestMs?: number) => void {
  const idleSince = new WeakMap<object, number>();
  agent.on('free', (socket: object) => idleSince.set(socket, Date.now()));
  return (longestMs = BEFORE_IT_IS_FORGOTTEN_MS) => {
    for (const socket of Object.values(agent.freeSockets).flat()) {
      if (socket && Date.now() - (idleSince.get(socket) ?? 0) >= longestMs) socket.destroy();
    }
  };
}
