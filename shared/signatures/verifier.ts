import { createHash } from 'node:crypto';
import { isUnavailable } from '../errors/unavailable.ts';
import { type Image, parseImage } from '../kubernetes/image.ts';
import { boundedCache } from '../registry/cache.ts';
import type { RegistryClient } from '../registry/client.ts';
import { isRegistryRefusal } from '../registry/refusal.ts';
import type { Demand, Statement } from './demand.ts';
import { discoveryIn, type Place, wantsCosign } from './discovery.ts';
import { distinctSigners, type Evidence } from './evidence.ts';
import { REASONS, type Reason, Rejection } from './rejection.ts';
import { type Findings, MOST_SIGNATURES, search } from './search.ts';

export type Verdict =
  | { readonly verified: true; readonly statements: readonly Statement[] }
  /** `problem` continues the image's name, as in "has no signature". */
  | { readonly verified: false; readonly reason: Reason; readonly problem: string };

export interface VerifyOptions {
  /** One for the whole review, from `registrySignal`: equal reads under it are made once. */
  readonly signal: AbortSignal;
  /**
   * Why a verified statement will not do, continuing "has an attestation that …". It is asked on
   * every call, cached or not, so it may depend on the time.
   */
  objectionTo?(statement: Statement): string | undefined;
  /** Tells one `objectionTo` from another, so that what each accepted is remembered apart. */
  readonly condition?: string;
  /** Read all that match, and do not stop at the first that are enough. */
  readonly all?: boolean;
}

export interface ImageVerifier {
  /** Throws `Unavailable` if a registry or KMS kept it from knowing. That is never "unsigned". */
  verify(
    image: Image & { digest: string },
    demand: Demand,
    options: VerifyOptions,
  ): Promise<Verdict>;
}

/** So also how long a signature that was deleted still counts. */
const CACHED_MS = 10 * 60_000;
/** Of signed payloads. Parsed, they take a few times as much. */
const CACHED_BYTES = 16 * 2 ** 20;
const BYTES_PER_ENTRY = 1024;
const MOST_OBJECTIONS = 3;
const ONLY_ATTESTED: Verdict = {
  verified: false,
  reason: 'only-attested',
  problem: 'has an attestation, but no signature',
};

/** Make one for the life of a function: it remembers what it has verified, and never a failure. */
export function createImageVerifier(client: RegistryClient): ImageVerifier {
  const discovery = discoveryIn(client);
  const cache = boundedCache<Evidence[]>(CACHED_BYTES);
  return {
    async verify(image, demand, { signal, objectionTo, condition, all = false }) {
      const place = placeOf(image, demand);
      const key = createHash('sha256')
        .update(JSON.stringify([place, demand, condition, all]))
        .digest('hex');
      const objections = new Map<Statement, string | undefined>();
      const accepted = (evidence: Evidence[]) =>
        evidence.filter(({ statement }) => {
          if (!objections.has(statement)) objections.set(statement, objectionTo?.(statement));
          return objections.get(statement) === undefined;
        });
      const suffices = (evidence: Evidence[]) =>
        distinctSigners(accepted(evidence)) >= Math.max(demand.count ?? 1, 1);
      const verdictOn = (evidence: Evidence[]): Verdict => ({
        verified: true,
        statements: [...new Set(accepted(evidence).map(({ statement }) => statement))],
      });

      // If what is held has grown too old for a condition, the registry may have something newer.
      const held = cache.get(key);
      if (held && suffices(held)) return verdictOn(held);
      const isEnough = (evidence: Evidence[]) => !all && suffices(evidence);
      const findings = await search(discovery, { place, demand }, { signal, isEnough });
      const outage = findings.obstacles.find(isUnavailable);
      if (outage && !isEnough(findings.evidence)) throw outage;
      if (suffices(findings.evidence)) {
        const kept = all ? findings.evidence : accepted(findings.evidence);
        cache.set(key, kept, {
          until: Math.min(Date.now() + CACHED_MS, ...kept.map(({ until }) => until)),
          size: kept.reduce((sum, { size }) => sum + size, BYTES_PER_ENTRY),
        });
        return verdictOn(kept);
      }
      // Sorted, since the evidence is in the order in which its downloads ended.
      const objection = [...new Set(findings.evidence.map((one) => objections.get(one.statement)))]
        .filter(Boolean)
        .sort()
        .slice(0, MOST_OBJECTIONS)
        .join(', and one that ');
      const verdict = failureOf(findings, demand, objection);
      const mayBeAttested =
        verdict.reason === 'absent' && !demand.predicateType && wantsCosign(demand);
      const isAttested =
        mayBeAttested && (await discovery.seemsAttested(place, signal).catch(() => false));
      return isAttested ? ONLY_ATTESTED : verdict;
    },
  };
}

function placeOf(image: Place, demand: Demand): Place {
  const holder = demand.repository ? parseImage(demand.repository) : image;
  if (!holder) throw new TypeError(`${demand.repository} is not a repository`);
  return { registry: holder.registry, repository: holder.repository, digest: image.digest };
}

function failureOf(findings: Findings, demand: Demand, objection: string) {
  const { evidence, obstacles, isCutShort } = findings;
  const what = demand.predicateType ? `attestation of ${demand.predicateType}` : 'signature';
  const one = `${demand.predicateType ? 'an' : 'a'} ${what}`;
  const note = isCutShort ? ` (only ${MOST_SIGNATURES} were read; delete old ones)` : '';
  const fail = (reason: Reason, problem: string) =>
    ({ verified: false, reason, problem: `${problem}${note}` }) as const;
  if (objection) return fail('condition', `has ${one} that ${objection}`);
  if (evidence.length > 0) {
    const count = `${distinctSigners(evidence)} of the ${demand.count} signers that it needs`;
    return fail('count', `has ${one} from ${count}`);
  }
  const [closest] = obstacles
    .filter((each) => each instanceof Rejection)
    .sort((left, right) => REASONS.indexOf(right.reason) - REASONS.indexOf(left.reason));
  const refusal = obstacles.find(isRegistryRefusal);
  if (refusal && REASONS.indexOf(closest?.reason ?? 'absent') < REASONS.indexOf('refused')) {
    return fail('refused', `cannot be verified: ${refusal.message}`);
  }
  if (closest) return fail(closest.reason, `has ${one} that ${closest.message}`);
  return fail('absent', `has no ${what}`);
}
