import { isUnavailable } from '../errors/unavailable.ts';
import { isRegistryRefusal } from '../registry/refusal.ts';
import type { Demand } from './demand.ts';
import type { Candidate, Discovery, Place } from './discovery.ts';
import { type Evidence, evidenceIn } from './evidence.ts';
import { Rejection } from './rejection.ts';

/** Of each storage format. Anyone who can push can attach thousands. */
export const MOST_SIGNATURES = 100;
const AT_A_TIME = 8;

export interface Findings {
  readonly evidence: Evidence[];
  /** `Rejection`, `RegistryRefusal` or `Unavailable`. */
  readonly obstacles: Error[];
  /** There were more than `MOST_SIGNATURES`. */
  isCutShort: boolean;
}

/** Reads signatures, the newest first, until `isEnough`. One that is broken spoils no other. */
export async function search(
  discovery: Discovery,
  { place, demand }: { place: Place; demand: Demand },
  { signal, isEnough }: { signal: AbortSignal; isEnough(evidence: Evidence[]): boolean },
): Promise<Findings> {
  const findings: Findings = { evidence: [], obstacles: [], isCutShort: false };
  const note = (error: unknown) => {
    const isKnown = error instanceof Rejection || isRegistryRefusal(error) || isUnavailable(error);
    findings.obstacles.push(isKnown ? error : new Rejection('unreadable', 'is malformed'));
  };

  async function examine(candidate: Candidate): Promise<void> {
    const envelope = await candidate();
    if (!envelope || envelope.statement.predicateType !== demand.predicateType) return;
    await Promise.all(
      demand.signers.map((signer) =>
        evidenceIn(envelope, { demand, signer, digest: place.digest }, signal).then(
          (found) => findings.evidence.push(found),
          note,
        ),
      ),
    );
  }

  async function readThrough(candidates: Candidate[]): Promise<void> {
    findings.isCutShort ||= candidates.length > MOST_SIGNATURES;
    const waiting = candidates.slice(0, MOST_SIGNATURES);
    while (waiting.length > 0 && !isEnough(findings.evidence)) {
      await Promise.all(waiting.splice(0, AT_A_TIME).map((each) => examine(each).catch(note)));
    }
  }

  const lists = discovery.candidates(place, demand, signal);
  await Promise.all(lists.map((list) => list.then(readThrough, note)));
  return findings;
}
