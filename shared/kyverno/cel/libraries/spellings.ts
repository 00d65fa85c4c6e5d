import type { Library, Overload } from '../../../cel/index.ts';

export function uncapitalized(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}

/** Kyverno takes `resource.Get` and `resource.get` alike. */
export function spellingsOf(overload: Overload): Library {
  return [overload, { ...overload, name: uncapitalized(overload.name) }];
}

/** Kyverno takes `md5` and `hash.md5` alike. */
export function alsoUnder(library: string, overload: Overload): Library {
  return [overload, { ...overload, name: `${library}.${overload.name}` }];
}
