import { isRecord, ownValue } from '../../json/values.ts';
import { Names } from '../jmespath/interpreter.ts';
import type { Review, SuppliedValues } from '../model/review.ts';

type Source = (name: string) => unknown;

/** The variables that an expression can see. Each binding makes a new scope, over the one before. */
export class Scope extends Names {
  readonly #review: Review;
  readonly #source: Source;
  /** The rule's name, under which a test supplies values. */
  readonly #rule: string;

  constructor(review: Review, rule: string, source: Source) {
    super();
    this.#review = review;
    this.#rule = rule;
    this.#source = source;
  }

  get review(): Review {
    return this.#review;
  }

  get rule(): string {
    return this.#rule;
  }

  override lookUp(name: string): unknown {
    return this.#source(name);
  }

  /** Names that `source` does not know are looked up here. */
  over(source: Source): Scope {
    return new Scope(this.#review, this.#rule, (name) => {
      const value = source(name);
      return value === undefined ? this.#source(name) : value;
    });
  }

  /** `work` is done when the name is first used. A dotted name sets a member. */
  binding(dotted: string, work: () => unknown): Scope {
    const [name, ...path] = keysOf(dotted);
    let value: unknown;
    return this.over((wanted) => {
      if (wanted !== name) return undefined;
      value ??= withMember(path.length > 0 ? this.lookUp(wanted) : undefined, path, work() ?? null);
      return value;
    });
  }

  supplying(values: SuppliedValues = {}): Scope {
    return Object.entries(values).reduce<Scope>(
      (scope, [path, value]) => scope.binding(path, () => value),
      this,
    );
  }
}

/** A key with dots in it is quoted: `labels."app.kubernetes.io/name"`. */
export function keysOf(dotted: string): string[] {
  if (!dotted.includes('.')) return [dotted];
  return (dotted.match(/"[^"]*"|[^.]+/g) ?? []).map((key) => key.replace(/^"(.*)"$/, '$1'));
}

export function withMember(holder: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const members = isRecord(holder) ? holder : {};
  return { ...members, [key]: withMember(ownValue(members, key), rest, value) };
}
