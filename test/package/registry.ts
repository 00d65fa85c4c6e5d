import { execFileSync } from 'node:child_process';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { packagePath } from '../../infra/package-root.ts';

/** The scopes that AWS publishes its SDK in. */
export const AWS_SDK = /^@(aws|aws-crypto|aws-sdk|smithy)\//;

/** Each package that installing this checkout takes from a registry. */
export function lockedPackages() {
  const { packages } = JSON.parse(readFileSync(packagePath('package-lock.json'), 'utf8'));
  return Object.entries(packages)
    .filter(([, { integrity, inBundle }]) => integrity && !inBundle)
    .map(([path, entry]) => ({ name: path.split('node_modules/').at(-1), ...entry }));
}

/**
 * An npm registry on loopback, which no publisher can change under a test. It serves the locked
 * versions, from the cache that `npm ci` has filled.
 *
 * It also lists a later release of each part of the AWS SDK, which cannot be downloaded. That one
 * keeps its `engines`, so npm takes it on any Node unless the package's own ranges rule it out.
 */
export async function startRegistry() {
  const cache = execFileSync('npm', ['config', 'get', 'cache'], { encoding: 'utf8' }).trim();
  const locked = lockedPackages();
  const later = locked
    .filter(({ name }) => AWS_SDK.test(name))
    .map(({ integrity, version, ...rest }) => ({
      ...rest,
      version: version.replace(/\d+$/, (patch) => Number(patch) + 1),
    }));
  const releases = [...locked, ...later];
  const pathOf = ({ name, version }) => `${name}/-/${version}.tgz`;

  function listingOf(name) {
    const versions = releases
      .filter((release) => release.name === name)
      .map(({ integrity, ...manifest }) => [
        manifest.version,
        { ...manifest, dist: { integrity, tarball: `${url}/${pathOf(manifest)}` } },
      ]);
    return { name, versions: Object.fromEntries(versions) };
  }

  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url.slice(1));
    const refuse = (error) => response.writeHead(404).end(JSON.stringify({ error }));
    response.setHeader('cache-control', 'no-store');
    const release = releases.find((one) => pathOf(one) === path);
    if (!release) return response.end(JSON.stringify(listingOf(path)));
    if (!release.integrity) return refuse('this is a later release, so package.json lacks a pin');
    const file = cachedFile(cache, release.integrity);
    if (!existsSync(file)) return refuse("this is not in npm's cache; run `npm ci`");
    createReadStream(file).pipe(response);
  });
  // A busy npm may reuse a connection just as it is closed, and then waits up to a minute to retry.
  server.keepAliveTimeout = 0;
  const url = `http://${await listenOnLoopback(server)}`;
  return { url, close: () => closeNow(server) };
}

/** npm's cache names each file by its hash. */
function cachedFile(cache, integrity) {
  const [algorithm, digest] = integrity.split('-');
  const hex = Buffer.from(digest, 'base64').toString('hex');
  return join(
    cache,
    '_cacache/content-v2',
    algorithm,
    hex.slice(0, 2),
    hex.slice(2, 4),
    hex.slice(4),
  );
}
