import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the range from which the system gives ports to connections and to `listen(0)`. */
const [FIRST_PORT, LAST_PORT] = [20_000, 32_000];

const succeeds = (socket) =>
  once(socket, 'listening').then(
    () => true,
    (error) => (error.code === 'EADDRINUSE' ? false : Promise.reject(error)),
  );

/** Holds the UDP port of that number until this process ends, so that no other test picks it. */
async function reserve(port) {
  const socket = createSocket('udp4').bind(port, '127.0.0.1').unref();
  if (await succeeds(socket)) return true;
  socket.close();
  return false;
}

async function isUnused(port) {
  const server = createServer().listen(port, '127.0.0.1');
  if (!(await succeeds(server))) return false;
  await once(server.close(), 'close');
  return true;
}

/** A TCP port on loopback that stays free until the program that is given it has started. */
export async function freePort() {
  for (;;) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if ((await reserve(port)) && (await isUnused(port))) return port;
  }
}
