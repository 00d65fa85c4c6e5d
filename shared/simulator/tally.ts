import { titleOf } from '../policy/label.ts';
import type { ReportedVerdict, Result } from './result.ts';

/** `changed` counts the objects that a mutator edits, whatever its verdict. */
export type Counts = Record<ReportedVerdict | 'changed', number>;

const noCounts = (): Counts => ({ deny: 0, warn: 0, skip: 0, pass: 0, changed: 0 });

/** Running totals, whose size does not grow with the number of objects. */
export class Tally {
  objects = 0;
  readonly total = noCounts();
  readonly byFunction = new Map<string, Counts>();

  /** Counts one object. */
  add(results: readonly Pick<Result, 'function' | 'origin' | 'verdict' | 'changes'>[]): void {
    this.objects++;
    for (const { verdict, changes, ...label } of results) {
      const name = titleOf(label);
      const own = this.byFunction.get(name) ?? noCounts();
      this.byFunction.set(name, own);
      for (const counts of [own, this.total]) {
        counts[verdict]++;
        if (changes) counts.changed++;
      }
    }
  }
}
