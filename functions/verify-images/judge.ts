import { type Image, isRegistryRefusal } from '../../shared/index.ts';
import type { Demand } from '../../shared/signatures/demand.ts';
import type { Reason } from '../../shared/signatures/rejection.ts';
import { createImageVerifier } from '../../shared/signatures/verifier.ts';
import { type Objector, objectorFor } from './conditions.ts';
import { attesters, type Params, type Rule } from './params.ts';
import { clientFor, covers } from './registries.ts';
import { signersOf } from './signers.ts';

export interface Judgement {
  readonly digest?: string;
  /** Each continues the image's name, and ends with its remedy. */
  readonly problems: string[];
  /** What kept a part from being judged. */
  readonly failures: unknown[];
}

export type Judge = (image: Image, signal: AbortSignal) => Promise<Judgement>;

interface Requirement {
  readonly rule: Rule;
  readonly demand: Demand;
  readonly condition?: string;
  readonly objector?: Objector;
}

/** How a moved tag can fail. A registry keeps no history of a tag, so nothing proves that it moved. */
const OF_A_MOVED_TAG: readonly Reason[] = [
  'absent',
  'only-attested',
  'other-signer',
  'untrusted',
  'identity',
  'other-image',
];

/** A rule's signature, and each of its attestations. */
export function requirementsOf({ rules, trustedRoot }: Params): Requirement[] {
  return rules.flatMap((rule) => {
    const { count, annotations, signatureRepository: repository, attestations = [] } = rule;
    const signers = signersOf(rule, trustedRoot);
    const attested = attestations.map(({ predicateType, condition, message, ...own }) => {
      const given = attesters(own, rule);
      const demand = {
        signers: signersOf(given, trustedRoot),
        count: given.count,
        repository,
        predicateType,
      };
      const objector = condition ? objectorFor(condition, message) : undefined;
      return { rule, demand, condition, objector };
    });
    const signed = { rule, demand: { signers, count, annotations, repository } };
    return signers.length > 0 ? [signed, ...attested] : attested;
  });
}

export function judgeFor(params: Params): Judge {
  const client = clientFor(params);
  const verifier = createImageVerifier(client);
  const requirements = requirementsOf(params);

  /** A tag beside a digest may be the mutator's pin, or say nothing, so the registry is asked. */
  async function tagThatLedHere({ digest, ...named }: Image, signal: AbortSignal) {
    if (!digest) return named.tag ?? 'latest';
    const current = named.tag && (await client.digestOf(named, signal).catch(() => undefined));
    return current === digest ? named.tag : undefined;
  }

  async function judge(image: Image, signal: AbortSignal): Promise<Judgement> {
    const digest = await client.digestOf(image, signal);
    if (!digest)
      return { problems: ['is not in its registry; check the name and the tag'], failures: [] };
    const problemWith = async ({ demand, condition, objector }: Requirement) => {
      const verdict = await verifier.verify({ ...image, digest }, demand, {
        signal,
        condition,
        objectionTo: (statement) => objector?.(statement, { ...image, digest }),
      });
      if (verdict.verified) return [];
      if (verdict.reason === 'refused') return [verdict.problem];
      const mayHaveMoved = !demand.predicateType && OF_A_MOVED_TAG.includes(verdict.reason);
      const tag = mayHaveMoved ? await tagThatLedHere(image, signal) : undefined;
      const remedy = tag ? remedyForTag(tag, digest) : remedyFor(demand, image, digest);
      return [`${verdict.problem}; ${remedy}, or use another image`];
    };
    const results = await Promise.allSettled(
      requirements.filter(({ rule }) => covers(rule, image)).map(problemWith),
    );
    return {
      digest,
      problems: [...new Set(results.flatMap((each) => ('value' in each ? each.value : [])))],
      failures: results.flatMap((each) => ('reason' in each ? [each.reason] : [])),
    };
  }

  return (image, signal) =>
    judge(image, signal).catch((error: unknown) =>
      isRegistryRefusal(error)
        ? { problems: [`cannot be verified: ${error.message}`], failures: [] }
        : { problems: [], failures: [error] },
    );
}

function remedyForTag(tag: string, digest: string): string {
  return `the tag ${tag} now points at ${digest}, and may have moved after signing. Have a trusted signer sign that digest`;
}

function remedyFor({ predicateType }: Demand, image: Image, digest: string): string {
  const what = image.digest ? 'it' : digest;
  return `have a trusted signer ${predicateType ? `attest ${what} anew` : `sign ${what}`}`;
}
