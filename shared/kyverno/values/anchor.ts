const ANCHOR = /^([+<=X^]?)\((.+)\)$/s;

const KINDS = {
  '': 'condition',
  '<': 'global',
  '=': 'equality',
  '^': 'existence',
  X: 'negation',
  '+': 'addition',
} as const;

export interface AnchoredKey {
  readonly anchor?: (typeof KINDS)[keyof typeof KINDS];
  readonly key: string;
}

/** Reads a key of a pattern or a patch, such as `=(hostPath)`. */
export function readKey(written: string): AnchoredKey {
  const [, mark, key] = ANCHOR.exec(written.trim()) ?? [];
  return key === undefined ? { key: written } : { anchor: KINDS[mark as keyof typeof KINDS], key };
}
