// All that image verification asks of a registry.
import { isRecord } from '../../json/values.ts';
import { formatImage, type Image } from '../../kubernetes/image.ts';
import type { RegistryClient } from '../../registry/client.ts';
import { jsonIn } from '../../registry/content.ts';
import type { Demand } from '../../signatures/demand.ts';
import type { ImageVerifier } from '../../signatures/verifier.ts';
import type { Review } from '../model/review.ts';

export interface Registries {
  readonly client: RegistryClient;
  readonly verifier: ImageVerifier;
}

export interface Signed {
  /** Absent if it is verified. It continues the image's name. */
  readonly problem?: string;
  readonly predicates?: readonly unknown[];
}

type Pinned = Image & { readonly digest: string };

const NEVER = new AbortController().signal;
/** Of one type. Anyone who can push can attach thousands. */
const MOST_ARTIFACTS = 20;

/** `undefined` if there is no such tag. It may be interrupted by the read. */
export function digestOf({ client }: Registries, image: Image, { reads, signal = NEVER }: Review) {
  return (
    image.digest ?? reads.get(`digest ${formatImage(image)}`, () => client.digestOf(image, signal))
  );
}

export async function signedIn(
  registries: Registries,
  image: Pinned,
  demand: Demand,
  { signal = NEVER }: Review,
): Promise<Signed> {
  const all = demand.predicateType !== undefined;
  if (all && demand.signers[0]?.type === 'notation') {
    return notarizedArtifacts(registries, image, demand, signal);
  }
  const verdict = await registries.verifier.verify(image, demand, { signal, all });
  if (!verdict.verified) return { problem: verdict.problem };
  return { predicates: all ? verdict.statements.map(({ predicate }) => predicate) : [] };
}

/** With Notary, an attestation is an artifact that refers to the image and is signed by itself. */
async function notarizedArtifacts(
  { client, verifier }: Registries,
  image: Pinned,
  { predicateType, ...demand }: Demand,
  signal: AbortSignal,
): Promise<Signed> {
  const attached = (await client.referrers(image, signal)).filter(
    ({ artifactType }) => artifactType === predicateType,
  );
  const read = async ({ digest }: { digest: string }) => {
    const artifact = { ...image, digest };
    const manifest = await client.manifest(artifact, signal);
    const [content] = manifest?.layers ?? [];
    // The list of referrers is not signed, so the manifest has to say the same.
    const { subject, artifactType = manifest?.config?.mediaType } = manifest?.json ?? {};
    const isOfImage = isRecord(subject) && subject.digest === image.digest;
    if (!content || !isOfImage || artifactType !== predicateType) return [];
    const { verified } = await verifier.verify(artifact, demand, { signal });
    return verified ? [jsonIn(await client.blob(artifact, content, signal))] : [];
  };
  const predicates = (await Promise.all(attached.slice(-MOST_ARTIFACTS).map(read))).flat();
  return predicates.length > 0
    ? { predicates }
    : { problem: `has no attestation of ${predicateType} with a trusted signature` };
}
