import { nameOf } from '../../shared/review/request.ts';
import type { Admitted, Creation } from '../../shared/simulator/chain.ts';
import type { Problem } from '../problems.ts';
import type { Judged, Result } from '../report/judged.ts';
import type { Manifest } from './manifests.ts';

/** What a run yields, one at a time, so that nothing has to be kept. */
export type Finding = Judged | Problem;

/** How one config admits an object. */
export type Judge = (request: Creation) => Promise<Admitted>;

/**
 * With one judge, its verdicts. With two, those of the second that differ from the first's.
 * A policy that could not answer is also a problem, since its verdict is then unknown.
 */
export async function* judge(
  judges: readonly Judge[],
  request: Creation,
  manifest?: Manifest,
): AsyncGenerator<Finding> {
  const verdicts: Result[][] = [];
  for (const admit of judges) verdicts.push(resultsOf(await admit(request), manifest));
  const [current = [], proposed] = verdicts;
  const { kind, metadata } = request.object;
  yield {
    file: manifest?.file,
    line: manifest?.line,
    template: manifest?.template,
    kind,
    namespace: metadata.namespace,
    name: nameOf(request),
    results: proposed ? flips(current, proposed) : current,
  };
  for (const { function: name, unanswered, reason } of verdicts.flat()) {
    if (unanswered === 'outage') yield { message: `${name} gave no answer: ${reason}` };
  }
}

function resultsOf({ object, outcomes }: Admitted, manifest?: Manifest): Result[] {
  return outcomes.map((outcome) => ({
    ...outcome,
    violations: outcome.violations.map((violation) => ({
      ...violation,
      ...manifest?.locate(violation.field, object),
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
