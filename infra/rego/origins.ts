// What is known of a value before it is evaluated: which part of a document it is, or its text.
import type { RegoPlace } from './template.ts';

export interface Path {
  /** From `input` or `data`. A key that is not constant is a path itself, or unknown. */
  readonly keys: readonly (string | Path | undefined)[];
  readonly place: RegoPlace;
}

/** One thing that a value may be. */
export type Origin = string | Path | { readonly items: readonly Origin[] } | undefined;

export const UNKNOWN: readonly Origin[] = [undefined];

/** Past this many, a key's alternatives count as unknown, so that they cannot multiply. */
const MAX_ALTERNATIVES = 256;

export function isPath(origin: Origin): origin is Path {
  return typeof origin === 'object' && 'keys' in origin;
}

/** Tells the paths that are read from those that only lead to longer ones. */
export class Paths {
  readonly #known = new Map<string, Path>();
  readonly #passed = new Set<Path>();
  readonly #used = new Set<Path>();

  at(keys: Path['keys'], place: RegoPlace): Path {
    const id = JSON.stringify([keys, place]);
    const path = this.#known.get(id) ?? { keys, place };
    this.#known.set(id, path);
    return path;
  }

  /** What `value[key]` may be. */
  step(values: readonly Origin[], keys: readonly Origin[], place: RegoPlace): Origin[] {
    this.use(keys);
    const alternatives = values.length * keys.length > MAX_ALTERNATIVES ? UNKNOWN : keys;
    const results = values.flatMap((value) => {
      if (!isPath(value)) return typeof value === 'object' ? value.items : UNKNOWN;
      return alternatives.map((key) => {
        const known = typeof key === 'string' || isPath(key) ? key : undefined;
        return this.replace(value, [...value.keys, known], place);
      });
    });
    return [...new Set(results)];
  }

  /** A more exact path, to stand for the first. */
  replace(path: Path, keys: Path['keys'], place = path.place): Path {
    const next = this.at(keys, place);
    if (next !== path) this.#passed.add(path);
    return next;
  }

  /** The values go where they are not followed, so all of them may be read. */
  use(origins: readonly Origin[]): void {
    for (const origin of origins) {
      if (isPath(origin)) this.#used.add(origin);
      else if (typeof origin === 'object') this.use(origin.items);
    }
  }

  /** A path that leads nowhere counts too, since it has to exist. */
  read(): Path[] {
    return [...this.#known.values()].filter(
      (path) => this.#used.has(path) || !this.#passed.has(path),
    );
  }
}
