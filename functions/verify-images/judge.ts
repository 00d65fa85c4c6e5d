import { type Image, isRegistryRefusal } from '../../shared/index.ts';
import type { Demand } from '../../shared/signatures/demand.ts';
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
  readonly objector?: Objector;
}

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
      return { rule, demand, objector: condition ? objectorFor(condition, message) : undefined };
    });
    const signed = { rule, demand: { signers, count, annotations, repository } };
    return signers.length > 0 ? [signed, ...attested] : attested;
  });
}

export function judgeFor(params: Params): Judge {
  const client = clientFor(params);
  const verifier = createImageVerifier(client);
  const requirements = requirementsOf(params);

  async function judge(image: Image, signal: AbortSignal): Promise<Judgement> {
    const digest = await client.digestOf(image, signal);
    if (!digest)
      return { problems: ['is not in its registry; check the name and the tag'], failures: [] };
    const problemWith = async ({ demand, objector }: Requirement) => {
      const verdict = await verifier.verify({ ...image, digest }, demand, {
        signal,
        objectionTo: (statement) => objector?.(statement, { ...image, digest }),
      });
      if (verdict.verified) return [];
      if (verdict.reason === 'refused') return [verdict.problem];
      const isUnsigned = verdict.reason === 'absent' && !demand.predicateType;
      return [`${verdict.problem}; ${remedyFor(demand, isUnsigned && image.tag, digest)}`];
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

function remedyFor(
  demand: Demand,
  unsignedTag: string | false | undefined,
  digest: string,
): string {
  if (demand.predicateType) return 'have a trusted signer attest it anew, or use another image';
  // A registry keeps no history of a tag, so this is all that can be told of one that has moved.
  return unsignedTag
    ? `if the tag ${unsignedTag} was signed, it has moved since. Have a trusted signer sign ${digest}`
    : 'have a trusted signer sign it, or use another image';
}
