import { identityOf, titleOf } from '../../shared/policy/label.ts';
import { type AdmissionRequest, nameOf, subjectOf } from '../../shared/review/request.ts';
import { type Admitted, admit } from '../../shared/simulator/admit.ts';
import type { LiveSimulator } from '../../shared/simulator/live.ts';
import type { Result } from '../../shared/simulator/result.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { ReportEntry } from '../report/format.ts';
import type { Manifest } from './manifests.ts';
import { withUnseenPods } from './nested-pods.ts';

/** The entries for one request, once the reads that policies share through `live` have ended. */
export async function entriesFor(
  request: AdmissionRequest,
  simulators: readonly Simulator[],
  [live, ...rest]: readonly LiveSimulator[],
  manifest?: Manifest,
): Promise<ReportEntry[]> {
  if (live) return live.afterSharedReads(() => entriesFor(request, simulators, rest, manifest));
  const entries: ReportEntry[] = [];
  for await (const entry of judge(simulators, request, manifest)) entries.push(entry);
  return entries;
}

/**
 * With one simulator, its verdicts. With two, those of the second that differ from the first's.
 * A policy that could not answer is also a problem, since its verdict is then unknown.
 */
async function* judge(
  simulators: readonly Simulator[],
  request: AdmissionRequest,
  manifest?: Manifest,
): AsyncGenerator<ReportEntry> {
  const verdicts: Result[][] = [];
  for (const simulator of simulators) {
    const admitted = await admit(simulator, request);
    // An audit meets the Pods themselves.
    const results = manifest ? await withUnseenPods(simulator, admitted) : admitted.results;
    verdicts.push(located({ ...admitted, results }, manifest));
  }
  const [current = [], proposed] = verdicts;
  yield {
    file: manifest?.file,
    line: manifest?.line,
    template: manifest?.template,
    kind: request.kind.kind,
    namespace: subjectOf(request).metadata?.namespace,
    name: nameOf(request),
    results: proposed ? flips(current, proposed) : current,
    unjudged: verdicts.flat().filter(({ unanswered }) => unanswered),
  };
  for (const { unanswered, reason, ...label } of verdicts.flat()) {
    if (unanswered === 'outage') yield { message: `${titleOf(label)} gave no answer: ${reason}` };
  }
}

function located({ request, results }: Admitted, manifest?: Manifest): Result[] {
  return results.map((result) => ({
    ...result,
    violations: result.violations.map((violation) => ({
      ...violation,
      ...manifest?.locate(violation.field, request.object),
    })),
  }));
}

/** To an object, a policy that does not apply is the same as one that it passes. */
function flips(current: readonly Result[], proposed: readonly Result[]): Result[] {
  const before = new Map(current.map((result) => [identityOf(result), result.verdict]));
  const after = new Set(proposed.map(identityOf));
  const dropped = current
    .filter((result) => !after.has(identityOf(result)))
    .map(({ function: name, origin }): Result => {
      const label = { function: name, ...(origin && { origin }) };
      return { ...label, verdict: 'pass', violations: [], reason: 'it no longer applies' };
    });
  return [...proposed, ...dropped]
    .map((result) => ({ ...result, was: before.get(identityOf(result)) ?? 'pass' }))
    .filter(({ verdict, was }) => verdict !== was);
}
