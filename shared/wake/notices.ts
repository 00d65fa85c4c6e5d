import type { Change } from '../policy/change.ts';
import type { Notice, Write } from './message.ts';

/** With every name at its longest, this many still fit in a message of 256 KiB. */
export const MOST_NOTICES = 100;

export function objectKeyOf({ group, kind, namespace, name }: Write): string {
  return JSON.stringify([group, kind, namespace, name]);
}

/** The notices in order of time, as few as say the same. The oldest of too many lose their names. */
export function mergeNotices(notices: readonly Notice[]): Notice[] {
  const sorted = notices.toSorted((left, right) => left.at - right.at);
  const lastAgain = sorted.findLast(({ again }) => again);
  const distinct = withoutRepeats(sorted.filter((one) => !one.again || one === lastAgain));
  const excess = distinct.length - MOST_NOTICES;
  return withoutRepeats(
    distinct.map((one, index) => (index < excess && one.write ? { at: one.at } : one)),
  );
}

/** The first of equal notices stays so that repeats cannot put it off, and the last is waited for. */
function withoutRepeats(notices: readonly Notice[]): Notice[] {
  const keys = notices.map(({ write, again = false }) =>
    write ? `${write.operation} ${write.replaces} ${objectKeyOf(write)}` : String(again),
  );
  return notices.filter((_, index) => {
    const key = keys[index] ?? '';
    return index === keys.indexOf(key) || index === keys.lastIndexOf(key);
  });
}

/** What a job is told. `undefined` if any notice does not say what changed. */
export function changesIn(notices: readonly Notice[]): Change[] | undefined {
  const changes = new Map<string, Change>();
  for (const { write } of notices) {
    if (!write) return undefined;
    const { operation, group, kind, namespace, name } = write;
    const change = { operation, group, kind, ...(namespace && { namespace }), name };
    changes.set(`${operation} ${objectKeyOf(write)}`, change);
  }
  return [...changes.values()];
}
