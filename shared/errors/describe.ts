/** An error and its causes as text. Never its other properties: an SDK's hold whole requests. */
export function describeError(error: unknown, { stack = false } = {}): string {
  const parts: string[] = [];
  for (let link = error; parts.length < 5; link = link.cause) {
    if (!(link instanceof Error)) {
      parts.push(
        typeof link === 'object' && link ? 'an object that is not an Error' : String(link),
      );
      break;
    }
    parts.push((stack && link.stack) || link.message || link.name);
    if (link.cause === undefined) break;
  }
  return parts.join(stack ? '\ncaused by ' : ': ');
}
