import { formatImage, type Image, isDigest, parseImage } from '../kubernetes/image.ts';
import { commonName } from '../kubernetes/image-prefix.ts';
import { boundedCache } from './cache.ts';
import {
  type Descriptor,
  digestOfBytes,
  INDEX_TYPE,
  MANIFEST_TYPES,
  type Manifest,
  manifestIn,
} from './content.ts';
import { isImageAmong } from './ecr-names.ts';
import type { Call, Reply } from './http.ts';
import { RegistryRefusal } from './refusal.ts';
import { openSession, type RegistryHost, type Session } from './session.ts';

/** What a client may read, and how it reaches those registries. */
export interface RegistryOptions {
  /** The hosts or `host/path` prefixes that may be read, as `isImageUnder` takes them, or a test. */
  readonly registries: readonly string[] | ((image: Image) => boolean);
  /** For those that need more than their name. */
  readonly hosts?: readonly RegistryHost[] | ((host: string) => RegistryHost);
}

/**
 * Reads from OCI registries. A method throws `Unavailable` when a registry cannot be reached or is
 * throttling, and `RegistryRefusal` when its answer rules the image out.
 */
export interface RegistryClient {
  allows(image: Image): boolean;
  /** The image's own digest, or the one that its tag has now. `undefined` if there is no such tag. */
  digestOf(image: Image, signal: AbortSignal): Promise<string | undefined>;
  /** `undefined` if there is none. */
  manifest(image: Image, signal: AbortSignal): Promise<Manifest | undefined>;
  /** From the image's repository. */
  blob(image: Image, descriptor: Descriptor, signal: AbortSignal): Promise<Buffer>;
  /** What is attached to a digest: from the referrers API or, without one, from the fallback tag. */
  referrers(image: Image & { digest: string }, signal: AbortSignal): Promise<Descriptor[]>;
}

/** What the distribution specification asks registries to accept. */
const LARGEST_MANIFEST = 4_194_304;
export const LARGEST_BLOB = 16_777_216;
const MOST_PAGES = 10;
const MOST_SESSIONS = 100;
/** How registries say that they lack the referrers API. */
const UNSUPPORTED = [400, 404, 405, 406, 501];

/**
 * Make one for the life of a function: it keeps connections and tokens.
 * @example
 * const registry = createRegistryClient({ registries: ['ghcr.io/acme'] });
 * const digest = await registry.digestOf(image, registrySignal(context));
 */
export function createRegistryClient({ registries, hosts = [] }: RegistryOptions): RegistryClient {
  const sessions = boundedCache<Session>(MOST_SESSIONS);
  const allows = (image: Image) =>
    typeof registries === 'function' ? registries(image) : isImageAmong(image, registries);

  function ask(image: Image, path: string, call: Call): Promise<Reply> {
    // Its parts go into a URL, and a caller may have put it together by hand.
    if (parseImage(formatImage(image))?.registry !== image.registry) {
      throw new RegistryRefusal('that is not an image reference');
    }
    if (!allows(image)) {
      throw new RegistryRefusal(`${nameOf(image)} is not among the registries that may be read`);
    }
    const host = commonName(image.registry);
    const settings = () => (typeof hosts === 'function' ? hosts(host) : entryFor(host, hosts));
    const session = sessions.get(host) ?? openSession({ ...settings(), host });
    sessions.set(host, session, { until: Infinity });
    return session(image.repository, path, call);
  }

  const askForManifest = (image: Image, signal: AbortSignal, method?: 'HEAD') =>
    ask(image, `manifests/${image.digest ?? image.tag ?? 'latest'}`, {
      method,
      accept: MANIFEST_TYPES.join(', '),
      mostBytes: LARGEST_MANIFEST,
      signal,
    });

  async function manifest(image: Image, signal: AbortSignal) {
    const reply = await askForManifest(image, signal);
    if (reply.status === 404) return undefined;
    return parsed(image, bodyOf(image, reply, image.digest), image.digest);
  }

  async function referrers(image: Image & { digest: string }, signal: AbortSignal) {
    let found: Descriptor[] = [];
    let query: string | undefined = '';
    for (let page = 0, mostBytes = LARGEST_MANIFEST; query !== undefined; page++) {
      if (page === MOST_PAGES) {
        throw new RegistryRefusal(`${nameOf(image)} lists over ${MOST_PAGES} pages of referrers`);
      }
      const call = { accept: INDEX_TYPE, mostBytes, signal };
      const reply: Reply = await ask(image, `referrers/${image.digest}${query}`, call);
      if (page === 0 && UNSUPPORTED.includes(reply.status)) {
        return [...((await manifest(tagFor(image), signal))?.manifests ?? [])];
      }
      found = found.concat(parsed(image, bodyOf(image, reply)).manifests);
      mostBytes -= reply.body.length;
      // Only the query is taken, so that a next page cannot be somewhere else.
      query = /<[^>?]*(\?[^>]*)>\s*;\s*rel="?next/.exec(`${reply.headers.link}`)?.[1];
    }
    return found;
  }

  return {
    allows,
    manifest,
    referrers,
    async digestOf(image, signal) {
      if (image.digest) return image.digest;
      // Docker Hub does not count a HEAD as a pull.
      const { status, headers } = await askForManifest(image, signal, 'HEAD');
      if (status === 404) return undefined;
      const stated = `${headers['docker-content-digest']}`;
      return status === 200 && isDigest(stated) ? stated : (await manifest(image, signal))?.digest;
    },
    async blob(image, { digest, size }, signal) {
      if (size > LARGEST_BLOB) {
        throw new RegistryRefusal(`a blob in ${nameOf(image)} is over ${LARGEST_BLOB} bytes`);
      }
      const reply = await ask({ ...image, digest }, `blobs/${digest}`, { mostBytes: size, signal });
      return bodyOf(image, reply, digest);
    },
  };
}

export function entryFor<T extends { host: string }>(host: string, hosts: readonly T[] = []) {
  return hosts.find((each) => commonName(each.host) === host);
}

/** The tag under which things are attached to a digest, such as `sha256-<hex>.sig`. */
export function tagFor({ registry, repository, digest }: Image & { digest: string }, suffix = '') {
  const [algorithm, hex = ''] = digest.split(':');
  return { registry, repository, tag: `${algorithm}-${hex.slice(0, 64)}${suffix}` };
}

function nameOf({ registry, repository }: Image): string {
  return `${registry}/${repository}`;
}

function bodyOf(image: Image, { status, body }: Reply, digest?: string): Buffer {
  if (status !== 200) throw new RegistryRefusal(`${nameOf(image)} answered ${status}`);
  if (digest && digestOfBytes(body, digest) !== digest) {
    throw new RegistryRefusal(`what ${nameOf(image)} sent for ${digest} has another digest`);
  }
  return body;
}

function parsed(image: Image, body: Buffer, digest?: string): Manifest {
  const found = manifestIn(body, digest);
  if (!found) throw new RegistryRefusal(`${nameOf(image)} sent a manifest that is not JSON`);
  return found;
}
