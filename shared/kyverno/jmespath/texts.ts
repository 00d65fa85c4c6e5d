import { posix } from 'node:path';
import { imageInfo } from '../values/image-info.ts';
import { order } from '../values/scalars.ts';
import { isInRange } from '../values/semver.ts';
import { matchesWildcard } from '../values/wildcard.ts';
import { randomText } from './random.ts';
import { matchesRegex, replaceMatches } from './regex.ts';
import { type JmesFunction, taking } from './signature.ts';

const split = (text: string, separator: string) =>
  separator === '' ? [...text] : text.split(separator);

/** A negative count is all. */
function replace(text: string, old: string, replacement: string, count: number): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  if (count < 0) return parts.join(replacement);
  return [parts.slice(0, count + 1).join(replacement), ...parts.slice(count + 1)].join(old);
}

export const TEXTS: Record<string, JmesFunction> = {
  compare: taking(['string', 'string'], order),
  equal_fold: taking(
    ['string', 'string'],
    (one, other) => one.toLowerCase() === other.toLowerCase(),
  ),
  replace: taking(['string', 'string', 'string', 'number'], replace),
  replace_all: taking(['string', 'string', 'string'], (text, old, replacement) =>
    replace(text, old, replacement, -1),
  ),
  to_upper: taking(['string'], (text) => text.toUpperCase()),
  to_lower: taking(['string'], (text) => text.toLowerCase()),
  trim: taking(['string', 'string'], (text, cutset) => {
    const characters = [...text];
    const isKept = (character: string) => !cutset.includes(character);
    return characters
      .slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1)
      .join('');
  }),
  trim_prefix: taking(['string', 'string'], (text, prefix) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  truncate: taking(['string', 'number'], (text, length) =>
    [...text].slice(0, Math.max(length, 0)).join(''),
  ),
  split: taking(['string', 'string'], split),
  to_boolean: taking(['string'], (text) => {
    if (!/^(true|false)$/i.test(text)) throw new TypeError('the text is neither true nor false');
    return text.toLowerCase() === 'true';
  }),
  pattern_match: taking(['string', 'text'], matchesWildcard),
  regex_match: taking(['string', 'text'], matchesRegex),
  regex_replace_all: taking(['string', 'text', 'text'], (regex, text, replacement) =>
    replaceMatches(regex, text, replacement, { expands: true }),
  ),
  regex_replace_all_literal: taking(['string', 'text', 'text'], (regex, text, replacement) =>
    replaceMatches(regex, text, replacement, { expands: false }),
  ),
  random: taking(['string'], randomText),
  semver_compare: taking(['string', 'string'], isInRange),
  path_canonicalize: taking(['string'], (path) => posix.join(path).replace(/(?<=.)\/$/, '')),
  image_normalize: taking(['string'], (image) => {
    const found = imageInfo(image);
    if (!found) throw new TypeError('the text is not an image reference');
    return found.reference;
  }),
};
