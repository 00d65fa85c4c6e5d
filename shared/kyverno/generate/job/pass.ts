import { isClusterError } from '../../../cluster/api.ts';
import { describeError } from '../../../errors/describe.ts';
import { isUnavailable } from '../../../errors/unavailable.ts';
import type { JobContext } from '../../../policy/context.ts';
import type { GeneratorPlan, Place } from './generator.ts';
import { accessOf } from './needs.ts';
import type { FindServed } from './served.ts';

/** What the generators of one pass share. */
export interface Pass extends JobContext<unknown> {
  readonly maker: string;
  readonly findServed: FindServed;
  /** What any of the generators makes. */
  readonly makes: readonly Place[];
}

/** A mistake in what a rule gave. Its message holds names, and no values. */
export class Misplaced extends Error {}

/** An expression's error may quote what it read, and the API server's what it was sent. */
export function describeFailure(error: unknown, plan: GeneratorPlan): string {
  const seesSecrets = accessOf(plan).some(
    ({ resource: { group, plural } }) =>
      ['', '*'].includes(group) && ['secrets', '*'].includes(plural),
  );
  if (!seesSecrets || error instanceof Misplaced) return describeError(error).slice(0, 1000);
  const said = isClusterError(error) || isUnavailable(error) ? error.message : 'the rule failed';
  return `${said}; the details are left out, because they may quote a Secret`;
}

const AT_A_TIME = 8;

/** Whether every item was reached before `isLate`. */
export async function forEachInTime<T>(
  items: readonly T[],
  isLate: () => boolean,
  handle: (item: T) => Promise<void>,
): Promise<boolean> {
  let next = 0;
  async function work() {
    while (next < items.length && !isLate()) await handle(items[next++] as T);
  }
  await Promise.all(Array.from({ length: AT_A_TIME }, work));
  return next === items.length;
}
