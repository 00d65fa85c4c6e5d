// Finds what may be signatures of a digest. Labels in a registry only spare downloads: what counts
// is read from the signed bytes.
import type { Image } from '../kubernetes/image.ts';
import { oncePerReview } from '../registry/cache.ts';
import { LARGEST_BLOB, type RegistryClient, tagFor } from '../registry/client.ts';
import type { Descriptor, Manifest } from '../registry/content.ts';
import { RegistryRefusal } from '../registry/refusal.ts';
import {
  bundled,
  SIGNATURE_PREDICATE,
  taggedAttestation,
  taggedSignature,
} from './cosign-formats.ts';
import type { Demand, Envelope } from './demand.ts';
import { notationEnvelope } from './notation.ts';
import { Rejection } from './rejection.ts';

/** The repository that holds the signatures, with the digest of the image that they are for. */
export type Place = Image & { readonly digest: string };

/** Downloads one. It gives `undefined` for an artifact of another kind. */
export type Candidate = () => Promise<Envelope | undefined>;

export interface Discovery {
  /** A list for each place where they may be stored, the newest first if the registry tells. */
  candidates(place: Place, demand: Demand, signal: AbortSignal): Promise<Candidate[]>[];
  seemsAttested(place: Place, signal: AbortSignal): Promise<boolean>;
}

const BUNDLE = 'application/vnd.dev.sigstore.bundle';
const NOTATION = 'application/vnd.cncf.notary.signature';
/** What some clients write into the fallback tag's index in place of an artifact's own type. */
const UNTYPED = [
  '',
  'application/vnd.oci.empty.v1+json',
  'application/vnd.oci.image.config.v1+json',
];
const MOST_BYTES_PER_REVIEW = 4 * LARGEST_BLOB;

export function discoveryIn(client: RegistryClient): Discovery {
  const manifests = oncePerReview<Manifest | undefined>();
  const blobs = oncePerReview<Buffer>();
  const lists = oncePerReview<Descriptor[]>();
  const spent = new WeakMap<AbortSignal, number>();
  const keyOf = ({ registry, repository, tag, digest }: Image) =>
    `${registry}/${repository} ${digest ?? tag}`;

  function spend(bytes: number, signal: AbortSignal): void {
    const total = (spent.get(signal) ?? 0) + bytes;
    if (total > MOST_BYTES_PER_REVIEW) {
      throw new RegistryRefusal(`one review reads at most ${MOST_BYTES_PER_REVIEW / 2 ** 20} MiB`);
    }
    spent.set(signal, total);
  }

  const manifestOf = (image: Image, signal: AbortSignal) =>
    manifests(signal, keyOf(image), async () => {
      const manifest = await client.manifest(image, signal);
      spend(manifest?.size ?? 0, signal);
      return manifest;
    });
  const blobOf = (place: Place, layer: Descriptor, signal: AbortSignal) =>
    blobs(signal, keyOf({ ...place, digest: layer.digest }), async () => {
      // The client refuses a larger one unread.
      if (layer.size <= LARGEST_BLOB) spend(layer.size, signal);
      return client.blob(place, layer, signal);
    });
  const referrersOf = (place: Place, signal: AbortSignal) =>
    lists(signal, keyOf(place), () => client.referrers(place, signal));

  async function tagged(place: Place, { predicateType }: Demand, signal: AbortSignal) {
    const manifest = await manifestOf(tagFor(place, predicateType ? '.att' : '.sig'), signal);
    const read = predicateType ? taggedAttestation : taggedSignature;
    return (manifest?.layers ?? [])
      .filter(({ annotations }) => (annotations.predicateType ?? predicateType) === predicateType)
      .map((layer) => async () => read(await blobOf(place, layer, signal), layer))
      .reverse();
  }

  async function referring(place: Place, demand: Demand, signal: AbortSignal) {
    const load =
      ({ digest }: Descriptor) =>
      async () => {
        const manifest = await manifestOf({ ...place, digest }, signal);
        const [layer] = manifest?.layers ?? [];
        const read = layer && readerOf(layer, demand);
        if (!read || isOfOtherType(manifest?.json.annotations, demand)) return undefined;
        return read(await blobOf(place, layer, signal));
      };
    const created = ({ annotations }: Descriptor) =>
      Date.parse(annotations['org.opencontainers.image.created'] ?? '') || 0;
    return (await referrersOf(place, signal))
      .filter((each) => mayServe(each, demand))
      .reverse()
      .sort((left, right) => created(right) - created(left))
      .map(load);
  }

  return {
    candidates: (place, demand, signal) => [
      ...(wantsCosign(demand) ? [tagged(place, demand, signal)] : []),
      referring(place, demand, signal),
    ],
    async seemsAttested(place, signal) {
      const isBundle = async ({ digest, artifactType = '' }: Descriptor) =>
        artifactType.startsWith(BUNDLE) ||
        (await manifestOf({ ...place, digest }, signal))?.layers[0]?.mediaType?.startsWith(BUNDLE);
      const newest = (await referrersOf(place, signal)).at(-1);
      if (newest && (await isBundle(newest))) return true;
      return (await manifestOf(tagFor(place, '.att'), signal)) !== undefined;
    },
  };
}

export function wantsCosign({ signers }: Demand): boolean {
  return signers.some(({ type }) => type !== 'notation');
}

function wantsNotation({ signers, predicateType }: Demand): boolean {
  return !predicateType && signers.some(({ type }) => type === 'notation');
}

function mayServe({ artifactType = '', annotations }: Descriptor, demand: Demand): boolean {
  if (artifactType === NOTATION) return wantsNotation(demand);
  if (isOfOtherType(annotations, demand)) return false;
  return artifactType.startsWith(BUNDLE) ? wantsCosign(demand) : UNTYPED.includes(artifactType);
}

/** Cosign 3.0 labels its attestations as signatures too, so that label rules nothing out. */
function isOfOtherType(annotations: unknown, { predicateType }: Demand) {
  const { 'dev.sigstore.bundle.predicateType': stated = SIGNATURE_PREDICATE } = Object(annotations);
  return stated !== SIGNATURE_PREDICATE && stated !== predicateType;
}

function readerOf({ mediaType = '' }: Descriptor, demand: Demand) {
  if (mediaType.startsWith(BUNDLE)) return wantsCosign(demand) ? bundled : undefined;
  if (!wantsNotation(demand)) return undefined;
  if (mediaType === 'application/cose') throw new Rejection('unreadable', 'is COSE, and not JWS');
  return mediaType === 'application/jose+json' ? notationEnvelope : undefined;
}
