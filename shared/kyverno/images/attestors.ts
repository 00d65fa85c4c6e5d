// Whether enough of a rule's attestors have signed an image, or an attestation of it.
import { isUnavailable } from '../../errors/unavailable.ts';
import { ownValue } from '../../json/values.ts';
import type { Image } from '../../kubernetes/image.ts';
import { Secret } from '../../kubernetes/resources.ts';
import type { Demand, Signer } from '../../signatures/demand.ts';
import { RuleError } from '../model/result.ts';
import type { Review } from '../model/review.ts';
import type { Attestor, AttestorSet, Keys, Verification } from './model.ts';
import { type Registries, type Signed, signedIn } from './registries.ts';
import { secretOf, signersOf } from './signers.ts';

export interface Inquiry {
  readonly registries: Registries;
  readonly review: Review;
  readonly image: Image & { readonly digest: string };
  readonly verification: Verification;
  /** The type of the attestation, if it is not about a signature. */
  readonly predicateType?: string;
  /** Why one of a signer's predicates will not do. */
  objectionTo?(predicate: unknown): string | undefined;
}

type Entry = () => Signed;

/** Every set must be met. */
export function judgeSets(sets: readonly AttestorSet[], inquiry: Inquiry): Signed {
  return atLeast(
    sets.length,
    sets.map((set) => () => judgeSet(set, inquiry)),
  );
}

function judgeSet({ count, entries }: AttestorSet, inquiry: Inquiry): Signed {
  const all = entries.flatMap((attestor): Entry[] => {
    const { attestor: nested, keys } = attestor;
    if (nested) return [() => judgeSet(nested, inquiry)];
    const resolved = keys ? { ...attestor, keys: withSecret(keys, inquiry.review) } : attestor;
    return signersOf(resolved, inquiry.verification.type).map(
      (signer) => () => judgeSigner(signer, attestor, inquiry),
    );
  });
  return atLeast(count || all.length, all);
}

/** An entry that could not be checked matters only if the others leave the answer open. */
function atLeast(needed: number, entries: readonly Entry[]): Signed {
  const predicates: unknown[] = [];
  const problems: string[] = [];
  const outages: unknown[] = [];
  let met = 0;
  for (const entry of entries) {
    if (met >= needed || entries.length - problems.length < needed) break;
    try {
      const found = entry();
      if (found.problem) problems.push(found.problem);
      else met++;
      predicates.push(...(found.predicates ?? []));
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      outages.push(error);
    }
  }
  if (met >= needed) return { predicates };
  if (entries.length - problems.length >= needed) throw outages[0];
  const shortfall = `has ${entries.length} attestors, and needs ${needed}`;
  return { problem: [...new Set(problems)].join(', and ') || shortfall };
}

function judgeSigner(signer: Signer, attestor: Attestor, inquiry: Inquiry): Signed {
  const { registries, review, image, verification, predicateType, objectionTo } = inquiry;
  const demand: Demand = {
    signers: [signer],
    predicateType,
    annotations: predicateType
      ? undefined
      : { ...verification.annotations, ...attestor.annotations },
    repository: attestor.repository || verification.repository,
  };
  const found = review.reads.get(`signed ${JSON.stringify([image, demand])}`, () =>
    signedIn(registries, image, demand, review),
  );
  // As in Kyverno, each attestation of the type must meet the conditions.
  const objection = found.predicates?.map((one) => objectionTo?.(one)).find(Boolean);
  return objection
    ? { problem: `has an attestation of ${predicateType} that ${objection}` }
    : found;
}

function withSecret(keys: Keys, { reads, cluster }: Review): Keys {
  const name = secretOf(keys);
  if (!name) return keys;
  const secret = reads.get(`Secret ${JSON.stringify(name)}`, () => cluster.get(Secret, name));
  const key = ownValue(secret?.data, 'cosign.pub');
  if (!key) throw new RuleError(`the Secret ${name.namespace}/${name.name} has no cosign.pub`);
  return { ...keys, kms: undefined, publicKeys: Buffer.from(key, 'base64').toString() };
}
