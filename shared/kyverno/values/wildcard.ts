export function hasWildcard(pattern: string): boolean {
  return pattern.includes('*') || pattern.includes('?');
}

/** `*` is any text and `?` any one character. Nothing escapes them. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (pattern === text || pattern === '*') return true;
  if (pattern === '?*') return text !== '';
  return hasWildcard(pattern) && scan(pattern, text);
}

const widthAt = (text: string, at: number) => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

function scan(pattern: string, text: string): boolean {
  let [inPattern, inText] = [0, 0];
  // Only the last star is ever returned to, so there is no exponential search.
  let [star, resumeAt] = [-1, 0];
  while (inText < text.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') {
      star = inPattern++;
      resumeAt = inText;
    } else if (wanted === '?' || wanted === text[inText]) {
      inText += wanted === '?' ? widthAt(text, inText) : 1;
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
