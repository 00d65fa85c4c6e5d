// What a registry holds for an image, by the word of one attestor.
import { isRecord } from '../../../json/values.ts';
import { type Image, parseImage } from '../../../kubernetes/image.ts';
import type { RegistryClient } from '../../../registry/client.ts';
import { jsonIn } from '../../../registry/content.ts';
import { isRegistryRefusal } from '../../../registry/refusal.ts';
import type { Demand } from '../../../signatures/demand.ts';
import type { ImageVerifier } from '../../../signatures/verifier.ts';
import type { Attestation } from './policy.ts';

/** For one review. */
export interface Registries {
  readonly client: RegistryClient;
  readonly verifier: ImageVerifier;
  readonly signal: AbortSignal;
}

/** `problem` continues the image's name. */
export type Finding = { readonly payload: unknown } | { readonly problem: string };

export type Check = (
  reference: string,
  demand: Demand,
  attestation?: Attestation,
) => Promise<Finding>;

type Pinned = Image & { readonly digest: string };

/** Anyone who can push can attach thousands. */
const MOST_REFERRERS = 20;

/** A tag is resolved once, so that all checks are of the same image. */
export function checksIn(registries: Registries): Check {
  const { client, verifier, signal } = registries;
  const digests = new Map<string, Promise<string | undefined>>();
  const check: Check = async (reference, demand, attestation) => {
    const named = parseImage(reference);
    if (!named) return { problem: 'is not an image reference' };
    const resolving = digests.get(reference) ?? client.digestOf(named, signal);
    digests.set(reference, resolving);
    const digest = await resolving;
    if (!digest) return { problem: 'is not in its registry' };
    const image = { ...named, digest };
    if (attestation && 'referrer' in attestation) {
      return signedReferrer(registries, image, demand, attestation.referrer);
    }
    const asked = attestation ? { ...demand, predicateType: attestation.intoto } : demand;
    const verdict = await verifier.verify(image, asked, { signal });
    return verdict.verified ? { payload: verdict.statements[0]?.payload } : verdict;
  };
  return (...asked) =>
    check(...asked).catch((error: unknown) => {
      if (!isRegistryRefusal(error)) throw error;
      return { problem: `cannot be verified: ${error.message}` };
    });
}

async function signedReferrer(
  { client, verifier, signal }: Registries,
  image: Pinned,
  demand: Demand,
  type: string,
): Promise<Finding> {
  const listed = (await client.referrers(image, signal)).filter(
    ({ artifactType }) => artifactType === type,
  );
  let problem = `has no referrer of the type ${type}`;
  for (const { digest } of listed.slice(-MOST_REFERRERS).reverse()) {
    const artifact = { ...image, digest };
    const manifest = await client.manifest(artifact, signal);
    const { subject, artifactType = manifest?.config?.mediaType } = manifest?.json ?? {};
    const [layer] = manifest?.layers ?? [];
    // The list is not signed, so it could name another image's artifact, or one of another type.
    if (!layer || artifactType !== type || !isRecord(subject) || subject.digest !== image.digest)
      continue;
    const verdict = await verifier.verify(artifact, demand, { signal });
    if (verdict.verified) return { payload: jsonIn(await client.blob(artifact, layer, signal)) };
    problem = `has a referrer of the type ${type} that ${verdict.problem}`;
  }
  return { problem };
}
