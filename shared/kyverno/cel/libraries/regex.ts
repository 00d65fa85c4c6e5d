// CEL's regex extension, which Kyverno turns on.
import { RE2JS } from 're2js';
import { fail, func, type Library, NONE, Optional, type Run } from '../../../cel/index.ts';
import { remembered } from '../../values/remember.ts';

const compiled = remembered((regex) => {
  try {
    return RE2JS.compile(regex);
  } catch {
    return fail('the regular expression is not valid RE2');
  }
});

function matcherFor(text: string, regex: string, run: Run) {
  run.charge((text.length * regex.length) / 40);
  return compiled(regex).matcher(text);
}

/** `\1` stands for a group. A negative `count` replaces every match. */
function replace(
  [text, regex, replacement]: readonly [string, string, string],
  count: number,
  run: Run,
) {
  const matcher = matcherFor(text, regex, run);
  const expand = (_: string, escaped: string) => {
    if (escaped === '\\') return escaped;
    const isGroup = /^\d$/.test(escaped) && Number(escaped) <= matcher.groupCount();
    return isGroup ? (matcher.group(Number(escaped)) ?? '') : fail(`\\${escaped} names no group`);
  };
  let [result, copiedTo] = ['', 0];
  for (let done = 0; done !== count && matcher.find(); done++) {
    const expanded = replacement.replace(/\\(.?)/gs, expand);
    run.charge(1 + expanded.length / 10);
    result += text.slice(copiedTo, matcher.start()) + expanded;
    copiedTo = matcher.end();
  }
  return result + text.slice(copiedTo);
}

/** Of each match its one group or, if there is none, all of it. */
function* extracted(text: string, regex: string, run: Run): Generator<string> {
  const matcher = matcherFor(text, regex, run);
  if (matcher.groupCount() > 1) fail('the regular expression has more than one capturing group');
  while (matcher.find()) {
    run.charge(1);
    yield matcher.group(matcher.groupCount()) ?? '';
  }
}

const THREE_TEXTS = ['string', 'string', 'string'] as const;

export const regex: Library = [
  func('regex.replace', THREE_TEXTS, 'string', (args, run) => replace(args, -1, run)),
  func('regex.replace', [...THREE_TEXTS, 'int'], 'string', ([text, pattern, by, count], run) =>
    replace([text, pattern, by], Number(count), run),
  ),
  func('regex.extract', ['string', 'string'], 'optional_type(string)', ([text, pattern], run) => {
    const [first] = extracted(text, pattern, run);
    return first ? new Optional(first) : NONE;
  }),
  func('regex.extractAll', ['string', 'string'], 'list(string)', ([text, pattern], run) =>
    [...extracted(text, pattern, run)].filter((found) => found !== ''),
  ),
];
