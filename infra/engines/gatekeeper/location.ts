// The path language of mutators, as in `spec.containers[name: *].env[name: "MY.VAR"].value`.
import type { Step } from '../../../shared/gatekeeper/edits/location.ts';

const WORD = String.raw`[\w-]+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const ENTRY = String.raw`\[\s*(${WORD})\s*:\s*(\*|${WORD})\s*\]`;
const SEGMENT = new RegExp(String.raw`\s*(${WORD})\s*(?:${ENTRY}\s*)?(\.|$)`, 'y');

/** The steps of a location, or what is wrong with it. */
export function parseLocation(text: string): Step[] | string {
  const steps: Step[] = [];
  for (let at = 0; ; at = SEGMENT.lastIndex) {
    SEGMENT.lastIndex = at;
    const [, field, key, value, separator] = SEGMENT.exec(text) ?? [];
    if (field === undefined) {
      const found = at < text.length ? JSON.stringify(text.slice(at)) : 'the end';
      return `expected a name or name[key: value], found ${found}; quote a name that has more than letters, digits, - and _`;
    }
    steps.push({ field: unquoted(field) });
    if (key && value) steps.push(entryOf(unquoted(key), value));
    if (!separator) return steps;
  }
}

function entryOf(key: string, value: string): Step {
  if (value === '*') return { key };
  return { key, value: /^\d+$/.test(value) ? Number(value) : unquoted(value) };
}

function unquoted(word: string): string {
  return /^["']/.test(word) ? word.slice(1, -1).replace(/\\(.)/g, '$1') : word;
}
