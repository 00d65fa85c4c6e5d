import { createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { createAuthority, issueServerCertificate } from '../../infra/gateway/certificates.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { accountsThrough } from '../../infra/local/accounts.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';

/**
 * Stands between the functions and a test cluster, each function with its own token.
 * - `accountFor`: pass it to `serve`.
 * - `during(work, intercept)`: the `result` of `work` and the `calls` made meanwhile. `intercept`
 *   sees each call first, and fails it by returning a status.
 */
export async function startApiProxy(cluster) {
  const authority = await createAuthority();
  let watch;

  async function forward(incoming, outgoing) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const sent = body.length > 0 ? JSON.parse(body) : undefined;
    const call = { method, url: decodeURIComponent(url), body: sent, bytes: 0 };
    watch?.calls.push(call);
    const failure = await watch?.intercept?.(call);
    if (failure) return outgoing.writeHead(failure).end();
    request(cluster.server + url, { method, headers, ca: cluster.ca }, (answer) => {
      answer.on('data', (chunk) => {
        call.bytes += chunk.length;
      });
      outgoing.on('close', () => answer.destroy());
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    })
      .on('error', () => outgoing.destroy())
      .end(body);
  }

  const server = createServer(await issueServerCertificate(authority), (incoming, outgoing) =>
    forward(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  const host = await listenOnLoopback(server);
  const ownAccount = accountsThrough(await openKubeconfig(cluster), { ownAccounts: true });
  return {
    accountFor: async (place) => ({
      ...(await ownAccount(place)),
      server: `https://${host}`,
      ca: authority.cert,
    }),
    async during(work, intercept) {
      const calls = [];
      watch = { calls, intercept };
      try {
        return { result: await work(), calls };
      } finally {
        watch = undefined;
      }
    },
    close: () => closeNow(server),
  };
}
