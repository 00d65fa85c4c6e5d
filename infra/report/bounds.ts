import type { Result } from '../../shared/simulator/result.ts';
import type { ReportedObject } from './format.ts';

const MAX_TEXT_LENGTH = 1024;
const MAX_CHANGES = 100;

/** A text that is cut ends in an ellipsis, and never in half of a character. */
export function clipped<T extends string | undefined>(text: T): T {
  if (text === undefined || text.length <= MAX_TEXT_LENGTH) return text;
  return `${text.slice(0, MAX_TEXT_LENGTH - 1).replace(/[\ud800-\udbff]$/, '')}…` as T;
}

/** An object decides how long its names are, and how many edits a mutator makes to it. */
export function bounded(object: ReportedObject): ReportedObject {
  return {
    ...object,
    template: clipped(object.template),
    kind: clipped(object.kind),
    namespace: clipped(object.namespace),
    name: clipped(object.name),
    workload: object.workload && {
      kind: clipped(object.workload.kind),
      name: clipped(object.workload.name),
    },
    results: object.results.map(boundedResult),
  };
}

/** A decision limits the number of its own violations and warnings. */
function boundedResult(result: Result): Result {
  const { violations, warnings, changes, reason } = result;
  return {
    ...result,
    violations: violations.map((found) => ({
      ...found,
      field: clipped(found.field),
      message: clipped(found.message),
    })),
    warnings: warnings?.map(clipped),
    changes: changes && withRestCounted(changes).map(clipped),
    reason: clipped(reason),
  };
}

function withRestCounted(changes: readonly string[]): readonly string[] {
  if (changes.length <= MAX_CHANGES) return changes;
  const listed = changes.slice(0, MAX_CHANGES - 1);
  return [...listed, `and ${changes.length - listed.length} more`];
}

/** The first entries that differ, and then one that counts the rest. */
export class BoundedList<T> {
  readonly #kept = new Map<string, T>();
  readonly #limit: number;
  #dropped = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(entry: T): void {
    const key = JSON.stringify(entry);
    if (this.#kept.has(key) || this.#kept.size < this.#limit) this.#kept.set(key, entry);
    else this.#dropped++;
  }

  entries(rest: (count: number) => T): T[] {
    return [...this.#kept.values(), ...(this.#dropped > 0 ? [rest(this.#dropped)] : [])];
  }
}
