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
  for (const { function: name, unanswered, reason } of verdicts.flat()) {
    if (unanswered === 'outage') yield { message: `${name} gave no answer: ${reason}` };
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
  const named = (results: readonly Result[], name: string) =>
    results.find((result) => result.function === name);
  const dropped = current
    .filter((result) => !named(proposed, result.function))
    .map(({ function: name }): Result => {
      return { function: name, verdict: 'pass', violations: [], reason: 'it no longer applies' };
    });
  return [...proposed, ...dropped]
    .map((result) => ({ ...result, was: named(current, result.function)?.verdict ?? 'pass' }))
    .filter(({ verdict, was }) => verdict !== was);
}
