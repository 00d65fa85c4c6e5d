// Whether a release is doing harm, by what its functions log, against what they logged before it.

import { UNKNOWN_CLUSTER } from '../../shared/telemetry/metrics.ts';
import { TRIAL_OBJECT } from '../operate/trial-call.ts';

export interface Counts {
  calls: number;
  /** Calls in which a policy judged a cluster's request. */
  reviews: number;
  denials: number;
  /** Errors, timeouts and refusals of a cluster's credential. */
  failures: number;
  /** What the first of them said. */
  firstFailure?: string;
}

export interface Tolerance {
  /** For each function, beyond twice its earlier rate. */
  readonly maxFailures: number;
  /** In percentage points of a function's reviews. */
  readonly maxDenialRise: number;
}

const GATEWAY = 'the gateway';
/** One person who tries twice is no trend. */
const FEWEST_DENIALS = 3;
/** Before a watch is over, a rate needs this many reviews to end it. */
const FEWEST_EARLY_REVIEWS = 50;

/** By function. A denial by one of many would otherwise be lost among the others' passes. */
export class Health {
  readonly byFunction = new Map<string, Counts>();

  add(line: Record<string, unknown>): void {
    const { event, verdict, status, cluster, name } = line;
    const isOurs = event === 'review' || event === 'job' || event === 'refused';
    if (isOurs ? cluster === UNKNOWN_CLUSTER || name === TRIAL_OBJECT : !('route' in line)) return;
    const source = isOurs ? String(line.function) : GATEWAY;
    const counts = this.byFunction.get(source) ?? { calls: 0, reviews: 0, denials: 0, failures: 0 };
    this.byFunction.set(source, counts);
    counts.calls++;
    if (event === 'review' && verdict !== 'skip' && verdict !== 'exempt') counts.reviews++;
    if (verdict === 'deny') counts.denials++;
    if (
      verdict === 'error' ||
      verdict === 'timeout' ||
      line.succeeded === false ||
      Number(status) >= 500 ||
      (event === 'refused' && status === 401)
    ) {
      counts.failures++;
      counts.firstFailure ??= String(line.error ?? `HTTP ${status} for ${line.route}`).split(
        '\n',
      )[0];
    }
  }

  total(key: 'reviews' | 'denials' | 'failures'): number {
    return [...this.byFunction.values()].reduce((sum, counts) => sum + counts[key], 0);
  }

  /** What is worse than `before`, beyond the tolerance. */
  faultsAgainst(before: Health, tolerance: Tolerance, isOver: boolean): string[] {
    return [...this.byFunction].flatMap(([name, now]) => {
      const earlier = before.byFunction.get(name);
      const usualFailures = Math.ceil(2 * now.calls * share(earlier?.failures, earlier?.calls));
      if (now.failures > tolerance.maxFailures + usualFailures)
        return `${name} failed or timed out in ${now.failures} of ${now.calls} calls: ${now.firstFailure}`;
      const [was, is] = [earlier, now].map((one) => 100 * share(one?.denials, one?.reviews));
      const isTrend =
        now.denials >= FEWEST_DENIALS && (isOver || now.reviews >= FEWEST_EARLY_REVIEWS);
      if (!isTrend || (is ?? 0) - (was ?? 0) <= tolerance.maxDenialRise) return [];
      return `${name} denied ${now.denials} of ${now.reviews} reviews, against ${was?.toFixed(0)}% before; if that is meant, raise --max-denial-rise`;
    });
  }
}

function share(part = 0, whole = 0): number {
  return whole === 0 ? 0 : part / whole;
}
