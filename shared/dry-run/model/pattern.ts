/** JavaScript's regular expressions, which may begin with Go's flags: `(?m)`, `(?i)`, `(?s)`. */
export function regexOf(pattern: string, flags = ''): RegExp {
  const [leading = ''] = /^(?:\(\?[ims]+\))+/.exec(pattern) ?? [];
  const all = new Set(`${flags}${leading.replace(/[(?)]/g, '')}`);
  return new RegExp(pattern.slice(leading.length), [...all].join(''));
}
