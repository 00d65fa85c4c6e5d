const MOST_KEPT = 2000;
const LONGEST_KEPT = 2000;

/** Compiles each text once. Texts can come from objects, so what is kept has a bound. */
export function remembered<T>(compile: (text: string) => T): (text: string) => T {
  const kept = new Map<string, T>();
  return (text) => {
    const known = kept.get(text);
    if (known !== undefined) return known;
    const compiled = compile(text);
    if (kept.size >= MOST_KEPT) kept.clear();
    if (text.length <= LONGEST_KEPT) kept.set(text, compiled);
    return compiled;
  };
}

/** Does `work` when its result is first wanted. */
export function lazily<T extends object>(work: () => T): () => T {
  let result: T | undefined;
  return () => {
    result ??= work();
    return result;
  };
}
