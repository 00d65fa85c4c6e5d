// A text with `{{ }}` in it. It is read once, so what a variable gives is never taken for another.
import { compileQuery, Missing } from '../jmespath/query.ts';
import { RuleError } from '../model/result.ts';
import { textOf } from '../values/scalars.ts';
import type { Scope } from './scope.ts';

/** A variable's own parts make its expression. */
export type Part = string | Variable;
export interface Variable {
  readonly parts: readonly Part[];
}

export type Render<T = unknown> = (scope: Scope) => T;

export function parseTemplate(text: string): Part[] {
  return readParts(text, 0, false)?.parts ?? [];
}

const MARK = /\\\{\{|\{\{|[{}]/g;

/** Inside a variable, reads to its `}}`, and gives nothing if there is none. */
function readParts(text: string, from: number, isInside: boolean) {
  const parts: Part[] = [];
  let [literal, at, depth] = ['', from, 0];
  const flush = () => parts.push(...(literal ? [literal] : []));
  for (let mark = nextMark(text, at); mark; mark = nextMark(text, at)) {
    literal += text.slice(at, mark.index);
    at = mark.index + mark[0].length;
    if (isInside && depth === 0 && text.startsWith('}}', mark.index)) {
      flush();
      return { parts, end: at + 1 };
    }
    const inner = mark[0] === '{{' && readParts(text, at, true);
    if (inner) {
      flush();
      parts.push({ parts: inner.parts });
      [literal, at] = ['', inner.end];
    } else if (isInside && mark[0] === '{{') return undefined;
    else {
      const braces = mark[0].replace('\\', '');
      literal += braces;
      depth = braces === '}' ? Math.max(depth - 1, 0) : depth + braces.length;
    }
  }
  literal += text.slice(at);
  flush();
  return isInside ? undefined : { parts, end: text.length };
}

function nextMark(text: string, from: number) {
  MARK.lastIndex = from;
  return MARK.exec(text);
}

export const isVariable = (part: Part | undefined): part is Variable => typeof part === 'object';

/** Without the dash of `{{- }}`, which asks for what always happens here. */
export const expressionIn = (inside: string) => inside.replace(/^-/, '').trim();

/** A text that is one variable and no more gives that value, of any type. `here` is what `{{ @ }}` means. */
export function compileTemplate(text: string, here?: string): Render {
  const parts = parseTemplate(text);
  const [only] = parts;
  return parts.length === 1 && isVariable(only)
    ? compileVariable(only, here)
    : joining(parts, here);
}

export function compileText(text: string): Render<string> {
  return joining(parseTemplate(text));
}

export function joining(parts: readonly Part[], here?: string): Render<string> {
  if (!parts.some(isVariable)) {
    const text = parts.join('');
    return () => text;
  }
  const pieces = parts.map((part) => (isVariable(part) ? compileVariable(part, here) : () => part));
  return (scope) => pieces.map((piece) => textOf(piece(scope))).join('');
}

export function compileVariable({ parts }: Variable, here = '@'): Render {
  // Errors quote the expression as it is written, since a nested value may be a Secret's.
  const shown = expressionIn(parts.map((part) => (isVariable(part) ? '{{…}}' : part)).join(''));
  const fixed = parts.some(isVariable) ? undefined : shown === '@' ? here : shown;
  const inside = joining(parts, here);
  return (scope) => {
    const written = fixed ?? expressionIn(inside(scope));
    const isDelete = scope.review.request.operation === 'DELETE';
    const expression = isDelete
      ? written.replaceAll('request.object', 'request.oldObject')
      : written;
    const value = compileQuery(expression)(scope);
    if (!(value instanceof Missing)) return value;
    const key = fixed === undefined ? '' : ` "${value.key}"`;
    throw new RuleError(`failed to resolve ${shown}: Unknown key${key} in path`);
  };
}
