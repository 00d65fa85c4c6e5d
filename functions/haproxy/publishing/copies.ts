// The text that a pass fetched is kept beside its output, for a later pass whose fetch fails.
import { gunzipSync, gzipSync } from 'node:zlib';

/** No rendered file can have this name. */
export const COPIES_KEY = '.fetched';

const LARGEST_UNPACKED = 64_000_000;

/** None, if the key is absent or damaged. */
export function readCopies(data: Readonly<Record<string, string>> = {}): Map<string, string> {
  try {
    const packed = Buffer.from(data[COPIES_KEY] ?? '', 'base64');
    const json = gunzipSync(packed, { maxOutputLength: LARGEST_UNPACKED }).toString();
    return new Map(JSON.parse(json));
  } catch {
    return new Map();
  }
}

/** The Secret's entry for as many texts as fit in `room` bytes. The largest are dropped first. */
export function packCopies(
  texts: ReadonlyMap<string, string>,
  room: number,
): Record<string, string> {
  const kept = [...texts].sort(
    ([a, one], [b, other]) => one.length - other.length || (a < b ? -1 : 1),
  );
  for (; kept.length > 0; kept.length = Math.floor(kept.length * 0.75)) {
    const packed = gzipSync(JSON.stringify(kept), { level: 1 });
    if (packed.length <= room) return { [COPIES_KEY]: packed.toString('base64') };
  }
  return {};
}
