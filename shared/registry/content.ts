import { createHash } from 'node:crypto';
import { parseJson } from '../json/codec.ts';
import { isRecord } from '../json/values.ts';
import { isDigest } from '../kubernetes/image.ts';

/** How a manifest points to a blob or to another manifest. */
export interface Descriptor {
  readonly digest: string;
  readonly size: number;
  readonly mediaType?: string;
  readonly artifactType?: string;
  readonly annotations: Readonly<Record<string, string>>;
  readonly platform?: { readonly os?: string; readonly architecture?: string };
}

/** An image's manifest, or an index of them. */
export interface Manifest {
  readonly digest: string;
  readonly size: number;
  /** All of it, as the registry holds it. */
  readonly json: Readonly<Record<string, unknown>>;
  readonly config?: Descriptor;
  readonly layers: readonly Descriptor[];
  /** Empty unless it is an index. */
  readonly manifests: readonly Descriptor[];
}

export const INDEX_TYPE = 'application/vnd.oci.image.index.v1+json';
export const MANIFEST_TYPES = [
  INDEX_TYPE,
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];

/** By the same algorithm as `like`. */
export function digestOfBytes(bytes: Uint8Array, like = 'sha256:'): string {
  const [algorithm = ''] = like.split(':');
  return `${algorithm}:${createHash(algorithm).update(bytes).digest('hex')}`;
}

/** `undefined` unless the bytes are JSON. */
export function jsonIn(bytes: Buffer | string): unknown {
  try {
    return parseJson(bytes.toString());
  } catch {
    return undefined;
  }
}

/** `undefined` unless the bytes are a JSON object. A malformed descriptor is left out. */
export function manifestIn(bytes: Buffer, digest = digestOfBytes(bytes)): Manifest | undefined {
  const json = jsonIn(bytes);
  if (!isRecord(json)) return undefined;
  return {
    digest,
    size: bytes.length,
    json,
    config: descriptorsIn([json.config])[0],
    layers: descriptorsIn(json.layers),
    manifests: descriptorsIn(json.manifests),
  };
}

function descriptorsIn(list: unknown): Descriptor[] {
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  return (Array.isArray(list) ? list : []).filter(isRecord).flatMap((each) => {
    const { digest, size, platform } = each;
    if (typeof digest !== 'string' || !isDigest(digest)) return [];
    if (typeof size !== 'number' || size < 0) return [];
    return {
      digest,
      size,
      mediaType: text(each.mediaType),
      artifactType: text(each.artifactType),
      annotations: stringsIn(each.annotations),
      ...(isRecord(platform) && { platform: stringsIn(platform) }),
    };
  });
}

/** The members of an object that are strings. */
export function stringsIn(value: unknown): Record<string, string> {
  return Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    ),
  );
}

/** BuildKit lists its attestations beside the images, under a platform that no node has. */
export function canRun({ platform }: Pick<Descriptor, 'platform'>): boolean {
  return platform?.os !== 'unknown';
}
