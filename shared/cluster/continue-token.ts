// A list's `continue` token holds the key of the last object that was sent. The names of Roles and
// RoleBindings may be of any length and hold any bytes, so a tenant can make a token that is too
// long to send back, or one that leads to the same page for ever. Only such a token is opened.

/** Its token fits in the 8 kB that proxies allow a URL, even if every character is escaped. */
const LONGEST_KEY = 900;
const LONGEST_TOKEN = 7_400;
/** What the API server writes in place of a byte that is not UTF-8. */
const REPLACEMENT = '\ufffd';

/**
 * Makes the tokens of one list fit to follow. To get past a name, it leaves out the rest of that
 * namespace's names that begin alike: up to the key's 900th character, or to a stray byte.
 */
export function tokenFollower(
  onGap?: () => void,
): (token: string | undefined) => string | undefined {
  const followed = new Set<string>();
  return (token) => {
    if (!token) return undefined;
    if (token.length > LONGEST_TOKEN || followed.has(token)) {
      onGap?.();
      return pastItsKey(token);
    }
    followed.add(token);
    return token;
  };
}

function pastItsKey(token: string): string | undefined {
  const fields: { start: string } = JSON.parse(Buffer.from(token, 'base64url').toString());
  const [readable = ''] = fields.start.slice(0, LONGEST_KEY).split(REPLACEMENT);
  // These have no successor, so the character before them takes a step instead.
  const kept = [...readable.replace(/[\u{10ffff}\ud7ff\ud800-\udfff]+$/u, '')];
  const last = kept.pop()?.codePointAt(0);
  if (last === undefined) return undefined;
  const key = kept.join('') + String.fromCodePoint(last + 1);
  // The server refuses a path whose last part is empty or dots, which no object has as its name.
  const start = /(^|\/)\.{0,2}$/.test(key) ? `${key}\0` : key;
  return Buffer.from(JSON.stringify({ ...fields, start })).toString('base64url');
}
