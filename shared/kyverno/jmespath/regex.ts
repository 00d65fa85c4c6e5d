import { RE2JS } from 're2js';
import { remembered } from '../values/remember.ts';

const compiled = remembered((regex) => {
  try {
    return RE2JS.compile(regex);
  } catch {
    throw new SyntaxError('the regular expression is not valid RE2');
  }
});

export function matchesRegex(regex: string, text: string): boolean {
  return compiled(regex).test(text);
}

/** With `expands`, `$1`, `${1}` and `${name}` stand for groups, as in Go. */
export function replaceMatches(
  regex: string,
  text: string,
  replacement: string,
  { expands }: { expands: boolean },
): string {
  const pattern = compiled(regex);
  const matcher = pattern.matcher(text);
  const group = (name: string) => {
    const isCount = /^\d+$/.test(name);
    const exists = isCount
      ? Number(name) <= pattern.groupCount()
      : Object.hasOwn(pattern.namedGroups(), name);
    return (exists && matcher.group(isCount ? Number(name) : name)) || '';
  };
  let [result, copiedTo, lastEnd] = ['', 0, -1];
  while (matcher.find()) {
    const [start, end] = [matcher.start(), matcher.end()];
    // Go passes over an empty match that touches the one before.
    if (start === end && start === lastEnd) continue;
    result += text.slice(copiedTo, start);
    result += expands
      ? replacement.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => {
          const name = braced ?? bare;
          return name === undefined ? '$' : group(name);
        })
      : replacement;
    copiedTo = lastEnd = end;
  }
  return result + text.slice(copiedTo);
}
