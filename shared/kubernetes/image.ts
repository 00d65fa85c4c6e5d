/** An image reference, with the defaults that containerd applies filled in. */
export interface Image {
  /** The host in lower case, with its port if it has one. */
  readonly registry: string;
  /** Such as `library/nginx`. */
  readonly repository: string;
  /** As written. With neither a tag nor a digest, the runtime pulls `latest`. */
  readonly tag?: string;
  /** When present it decides what is pulled, whatever the tag says. */
  readonly digest?: string;
}

const DOCKER_HUB = 'docker.io';
const HOST_PART = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const HOST = new RegExp(`^(?:${HOST_PART}(?:\\.${HOST_PART})*|\\[[a-f0-9:]+\\])(?::\\d+)?$`, 'i');
const PATH_PART = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[-\w.]{0,127}$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const IMAGE_ID = /^[a-f0-9]{64}$/;
const LONGEST_REPOSITORY = 255;
const LONGEST_REFERENCE = 1024;

/**
 * `undefined` for a reference that the kubelet would refuse as `InvalidImageName`.
 * @example parseImage('nginx:1.29') // { registry: 'docker.io', repository: 'library/nginx', tag: '1.29' }
 */
export function parseImage(written: string): Image | undefined {
  const reference = withoutPadding(written);
  if (reference.length > LONGEST_REFERENCE || IMAGE_ID.test(reference)) return undefined;
  const [tagged, digest] = cut(reference, reference.indexOf('@'));
  const colon = tagged.lastIndexOf(':');
  const [name, tag] = cut(tagged, colon > tagged.lastIndexOf('/') ? colon : -1);
  const [first, rest] = cut(name, name.indexOf('/'));
  const [host, path] = rest !== undefined && namesHost(first) ? [first, rest] : [DOCKER_HUB, name];
  const registry = canonicalHost(host);
  const repository = registry === DOCKER_HUB && !path.includes('/') ? `library/${path}` : path;
  const valid =
    // A host with "_" in it is valid only because it reads as the start of a path.
    (HOST.test(host) || (PATH_PART.test(host) && name.length <= LONGEST_REPOSITORY)) &&
    repository.length <= LONGEST_REPOSITORY &&
    isPath(repository.split('/')) &&
    (tag === undefined || TAG.test(tag)) &&
    (digest === undefined || DIGEST.test(digest));
  return valid
    ? { registry, repository, ...(tag && { tag }), ...(digest && { digest }) }
    : undefined;
}

/** A runtime reads a port as a number, so zeros before it make a name of any length that pulls. */
function withoutPadding(reference: string): string {
  if (reference.length <= LONGEST_REFERENCE) return reference;
  return reference.replace(/^([^/]*:)0+(?=[1-9]\d{0,4}\/)/, '$1');
}

export function isDigest(text: string): boolean {
  return DIGEST.test(text);
}

/** The reference in full, such as `docker.io/library/nginx:1.29`. */
export function formatImage({ registry, repository, tag, digest }: Image): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** A `host` or `host/path` as `parseImage` would spell it, or `undefined` if it is neither. */
export function canonicalPrefix(prefix: string): string | undefined {
  if (prefix.length > LONGEST_REFERENCE) return undefined;
  const [host = '', ...path] = prefix.replace(/\/$/, '').split('/');
  const valid = namesHost(host) && (HOST.test(host) || PATH_PART.test(host)) && isPath(path);
  return valid ? [canonicalHost(host), ...path].join('/') : undefined;
}

/** Otherwise the first segment is an account on Docker Hub, as in `bitnami/redis`. */
function namesHost(segment: string): boolean {
  return segment === 'localhost' || /[.:A-Z]/.test(segment);
}

function canonicalHost(host: string): string {
  const lower = host.toLowerCase();
  return lower === 'index.docker.io' ? DOCKER_HUB : lower;
}

function isPath(segments: string[]): boolean {
  return segments.every((segment) => PATH_PART.test(segment));
}

function cut(text: string, at: number): [string, string | undefined] {
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}
