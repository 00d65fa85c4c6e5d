import { parseJsonPath, valuesAt } from '../../../shared/dry-run/model/json-path.ts';
import { regexOf } from '../../../shared/dry-run/model/pattern.ts';
import type { Rendering } from '../../../shared/dry-run/model/program.ts';
import { parseJson, stringifyJson } from '../../../shared/json/codec.ts';
import type { Assertion } from '../api/template-config.ts';
import { MAIN_FILE } from '../checks/check.ts';

export const RENDERING_ERROR = 'rendering_error';

/** What a test's assertions look at. */
export interface Subject {
  readonly rendering: Rendering;
  /** What the templates were given. */
  readonly variables: object;
}

type Judge = (assertion: Assertion, subject: Subject) => string | undefined;

const JUDGES = {
  contains(assertion, subject) {
    const pattern = patternOf(assertion);
    if (pattern.test(textOf(assertion, subject))) return undefined;
    return `${targetOf(assertion)} has no match for /${pattern.source}/`;
  },
  not_contains(assertion, subject) {
    const pattern = patternOf(assertion);
    if (!pattern.test(textOf(assertion, subject))) return undefined;
    return `${targetOf(assertion)} has a match for /${pattern.source}/`;
  },
  match_count(assertion, subject) {
    const [pattern, expected] = [patternOf(assertion), String(required(assertion, 'expected'))];
    const count = textOf(assertion, subject).match(pattern)?.length ?? 0;
    if (String(count) === expected) return undefined;
    return `the count of /${pattern.source}/ in ${targetOf(assertion)} is ${count}, not ${expected}`;
  },
  match_order(assertion, subject) {
    const text = textOf(assertion, subject);
    let from = 0;
    for (const [at, source] of required(assertion, 'patterns').entries()) {
      const pattern = Object.assign(patternOf({ ...assertion, pattern: source }), {
        lastIndex: from,
      });
      if (!pattern.test(text)) {
        const after = at > 0 ? ` after /${assertion.patterns?.[at - 1]}/` : '';
        return `${targetOf(assertion)} has no match for /${source}/${after}`;
      }
      from = pattern.lastIndex;
    }
    return undefined;
  },
  equals: (assertion, subject) =>
    difference(targetOf(assertion), textOf(assertion, subject), required(assertion, 'expected')),
  jsonpath(assertion, subject) {
    const path = required(assertion, 'jsonpath');
    const root = assertion.target ? parseJson(textOf(assertion, subject)) : subject.variables;
    const values = valuesAt(root, parseJsonPath(path));
    if (values.length === 0) return `there is nothing at ${path}`;
    const shown = values.map((value) => (typeof value === 'string' ? value : stringifyJson(value)));
    return difference(path, shown.join(' '), assertion.expected ?? shown.join(' '));
  },
} satisfies Partial<Record<Assertion['type'], Judge>>;

/** Why an assertion about the rendered text does not hold, if it does not. */
export function judgeText(type: keyof typeof JUDGES, assertion: Assertion, subject: Subject) {
  try {
    return JUDGES[type](assertion, subject);
  } catch (error) {
    return (error as Error).message;
  }
}

function required<Key extends keyof Assertion>(assertion: Assertion, key: Key) {
  const value = assertion[key];
  if (value === undefined || (Array.isArray(value) && value.length === 0)) {
    throw new Error(`${assertion.type} needs \`${key}\`; add it`);
  }
  return value as NonNullable<Assertion[Key]>;
}

const patternOf = (assertion: Assertion) => regexOf(required(assertion, 'pattern'), 'gm');
const targetOf = ({ target }: Assertion) => target || MAIN_FILE;

function textOf(assertion: Assertion, { rendering }: Subject): string {
  const target = targetOf(assertion);
  if (target === RENDERING_ERROR) return rendering.failure ?? '';
  const text = rendering.files.get(target.replace(/^(map|file|cert):/, ''));
  if (text !== undefined) return text;
  throw new Error(`there is no ${target}; the files are ${[...rendering.files.keys()].join(', ')}`);
}

function difference(what: string, found: string, expected: string | number): string | undefined {
  if (found === String(expected)) return undefined;
  return `${what} is ${JSON.stringify(found)}, not ${JSON.stringify(String(expected))}`;
}
