import type { KubernetesObject } from '../../shared/index.ts';
import { shortened } from '../../shared/policy/bounds.ts';
import type { Log } from '../../shared/policy/context.ts';
import type { Result } from '../../shared/simulator/result.ts';

export interface FindingLimits {
  readonly maxFindings: number;
  readonly maxFindingsPerNamespace?: number;
}

const MAX_LISTED = 20;

/** Logs a bounded number of findings, each of a bounded size, and counts what it leaves out. */
export class Findings {
  notLogged = 0;
  readonly #log: Log;
  readonly #limits: FindingLimits;
  readonly #loggedIn = new Map<string | undefined, number>();
  #logged = 0;

  constructor(log: Log, limits: FindingLimits) {
    this.#log = log;
    this.#limits = limits;
  }

  add(result: Result, { kind, metadata }: Partial<KubernetesObject>): void {
    const { verdict, violations, warnings, reason, unanswered } = result;
    if (verdict === 'pass' || (verdict === 'skip' && !unanswered)) return;
    const { namespace, name } = metadata ?? {};
    if (!this.#takePlaceFor(namespace)) {
      this.notLogged++;
      return;
    }
    this.#log('finding', {
      kind,
      namespace,
      name: name && shortened(name),
      function: result.function,
      policy: result.origin?.name,
      verdict,
      violations: violations
        .slice(0, MAX_LISTED)
        .map(({ field, message }) => ({ field, message: shortened(message) })),
      violationsNotLogged: countPastLimit(violations),
      warnings: warnings?.slice(0, MAX_LISTED),
      warningsNotLogged: countPastLimit(warnings),
      reason: reason && shortened(reason),
    });
  }

  #takePlaceFor(namespace: string | undefined): boolean {
    const { maxFindings, maxFindingsPerNamespace = maxFindings } = this.#limits;
    const here = this.#loggedIn.get(namespace) ?? 0;
    if (this.#logged >= maxFindings || here >= maxFindingsPerNamespace) return false;
    this.#loggedIn.set(namespace, here + 1);
    this.#logged++;
    return true;
  }
}

function countPastLimit({ length }: readonly unknown[] = []): number | undefined {
  return length > MAX_LISTED ? length - MAX_LISTED : undefined;
}
