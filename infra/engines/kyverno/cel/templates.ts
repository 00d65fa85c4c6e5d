// A YAML template of a GeneratingPolicy, as the expression that would generate the same.
import { parseAllDocuments } from 'yaml';
import { stringifyJson } from '../../../../shared/json/codec.ts';
import { isRecord } from '../../../../shared/json/values.ts';
import { YAML_OPTIONS } from '../../../../shared/kyverno/values/yaml.ts';

/** A string of CEL, or one parenthesis. */
const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()]/gs;

/** Throws an error that says what is wrong with the template. */
export function expressionFor(template: string, interpolates: boolean): string {
  const objects = parseAllDocuments(template, YAML_OPTIONS).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new SyntaxError(`is not valid YAML: ${error.message.split('\n')[0]}`);
    return document.toJS() ?? [];
  });
  return `generator.Apply(${celOf(objects, interpolates)})`;
}

function celOf(value: unknown, interpolates: boolean): string {
  if (Array.isArray(value)) return `[${value.map((item) => celOf(item, interpolates)).join(', ')}]`;
  if (typeof value === 'string' && interpolates) return interpolated(value);
  if (!isRecord(value)) return stringifyJson(value);
  const members = Object.entries(value).map(([key, member]) => {
    if (interpolates && piecesOf(key).length > 1) {
      throw new SyntaxError(
        `has a placeholder in the key ${key}; give the whole map as one placeholder`,
      );
    }
    return `${celOf(key, interpolates)}: ${celOf(member, interpolates)}`;
  });
  return `{${members.join(', ')}}`;
}

function interpolated(text: string): string {
  const pieces = piecesOf(text);
  const [before, only, after] = pieces;
  // The line break ends a comment that an expression may end with.
  if (pieces.length === 3 && `${before}${after}`.trim() === '') return `dyn(${only}\n)`;
  return pieces
    .map((piece, at) => (at % 2 === 0 ? JSON.stringify(piece) : `string(${piece}\n)`))
    .join(' + ');
}

/** Text and expressions in turn, with text at both ends. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  const opening = /(?<!\\)\(\(/g;
  let from = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const expression = expressionAt(text.slice(opening.lastIndex));
    pieces.push(text.slice(from, found.index).replaceAll('\\((', '(('), expression);
    from = opening.lastIndex += expression.length + 2;
  }
  return [...pieces, text.slice(from).replaceAll('\\((', '((')];
}

function expressionAt(rest: string): string {
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(TOKEN)) {
    if (depth === 0 && rest.startsWith('))', index)) return rest.slice(0, index);
    if (token === '(') depth++;
    if (token === ')') depth--;
  }
  throw new SyntaxError('has a (( that no )) closes; write \\(( for the characters themselves');
}
