import { createHash, randomUUID } from 'node:crypto';
import { createServer, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { programPath } from './parts.ts';
import { freePort } from './ports.ts';
import { start } from './processes.ts';

export const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
export const INDEX = 'application/vnd.oci.image.index.v1+json';
export const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

/**
 * `crane registry serve` behind a proxy. The proxy lists its `calls`, adds `delayMs` to each, counts
 * `mostAtOnce`, and lets `intercept(request, response)` change the URL, or answer instead by
 * returning true.
 */
export async function startRegistry() {
  const address = `127.0.0.1:${await freePort()}`;
  const crane = start(programPath('crane'), ['registry', 'serve', '--address', address]);
  const direct = (path, options) => fetch(`http://${address}/v2/${path}`, options);
  await crane.until(() => direct('').catch(() => false));

  let inFlight = 0;
  const proxy = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    registry.calls.push(`${method} ${url}`);
    registry.mostAtOnce = Math.max(registry.mostAtOnce, ++inFlight);
    response.on('close', () => inFlight--);
    if (registry.delayMs) await sleep(registry.delayMs);
    if (await registry.intercept?.(incoming, response)) return;
    const forwarded = request(`http://${address}${incoming.url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  const host = await listenOnLoopback(proxy);

  async function putBlob(repository, body, mediaType) {
    const digest = digestOf(body);
    await direct(`${repository}/blobs/uploads/?digest=${digest}`, { method: 'POST', body });
    return { mediaType, digest, size: Buffer.byteLength(body) };
  }

  async function putManifest(repository, tag, manifest) {
    const body = JSON.stringify(manifest);
    const { mediaType } = manifest;
    const options = { method: 'PUT', body, headers: { 'content-type': mediaType } };
    const answer = await direct(`${repository}/manifests/${tag ?? digestOf(body)}`, options);
    if (!answer.ok) throw new Error(await answer.text());
    return { mediaType, digest: digestOf(body), size: body.length };
  }

  async function putImage(repository, tag, architecture = 'amd64') {
    const settings = { architecture, os: 'linux', config: { Labels: { id: randomUUID() } } };
    const type = 'application/vnd.oci.image.config.v1+json';
    const config = await putBlob(repository, JSON.stringify(settings), type);
    const manifest = { schemaVersion: 2, mediaType: MANIFEST, config, layers: [] };
    const platform = { os: 'linux', architecture };
    return { ...(await putManifest(repository, tag, manifest)), platform };
  }

  const registry = {
    host,
    calls: [],
    delayMs: 0,
    mostAtOnce: 0,
    intercept: undefined,
    putBlob,
    putManifest,
    manifest: async (repository, tag) => (await direct(`${repository}/manifests/${tag}`)).json(),
    /** A new image under the tag `v1`. With `platforms`, an index of one for each. */
    async push(repository, { platforms } = {}) {
      const manifests = await Promise.all(
        (platforms ?? []).map((each) => putImage(repository, undefined, each)),
      );
      const { digest } = platforms
        ? await putManifest(repository, 'v1', { schemaVersion: 2, mediaType: INDEX, manifests })
        : await putImage(repository, 'v1');
      const name = `${host}/${repository}`;
      return {
        registry: host,
        repository,
        digest,
        manifests,
        /** Where things are attached to it. */
        attachedAt: digest.replace(':', '-'),
        tagged: `${name}:v1`,
        pinned: `${name}:v1@${digest}`,
        byDigest: `${name}@${digest}`,
      };
    },
    reset: () =>
      Object.assign(registry, { calls: [], delayMs: 0, mostAtOnce: 0, intercept: undefined }),
    stop: () => Promise.all([closeNow(proxy), crane.stop()]),
  };
  return registry;
}
