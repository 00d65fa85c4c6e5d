/**
 * The lines on which a value and its members are written. What lies on one line is that number
 * alone, so that a dense document has a small outline.
 */
export type Outline = number | { readonly line: number; readonly members: Members | number };
export type Members = Outline[] | Map<string, Outline>;

export function outlineOf(line: number, members: Members): Outline {
  for (const member of members.values()) if (member !== line) return { line, members };
  return line;
}

/** A collection's outline, under a key or an alias that is written on `line`. */
export function movedTo(line: number, outline: Outline): Outline {
  const members = typeof outline === 'number' ? outline : outline.members;
  return members === line ? line : { line, members };
}

/** Of a member that the value has. */
export function outlineAt(outline: Outline, key: string): Outline {
  const members = typeof outline === 'number' ? outline : outline.members;
  if (typeof members === 'number') return members;
  return (Array.isArray(members) ? members[Number(key)] : members.get(key)) ?? outline;
}

export function lineIn(outline: Outline): number {
  return typeof outline === 'number' ? outline : outline.line;
}
