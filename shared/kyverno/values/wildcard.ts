export function hasWildcard(pattern: string): boolean {
  return pattern.includes('*') || pattern.includes('?');
}

/** `*` is any text and `?` any one character. Nothing escapes them. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (pattern === text || pattern === '*') return true;
  let [inPattern, inText] = [0, 0];
  // Only the last star is ever returned to, so there is no exponential search.
  let [star, resumeAt] = [-1, 0];
  while (inText < text.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') {
      star = inPattern++;
      if (inPattern === pattern.length) return true;
      resumeAt = inText;
    } else if (wanted === '?' || wanted === text[inText]) {
      inText += wanted === '?' && (text.codePointAt(inText) ?? 0) > 0xffff ? 2 : 1;
      inPattern++;
    } else if (star < 0) return false;
    else {
      inPattern = star + 1;
      inText = ++resumeAt;
    }
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}

export function matchesAny(patterns: readonly string[], text: string): boolean {
  return patterns.some((pattern) => matchesWildcard(pattern, text));
}
