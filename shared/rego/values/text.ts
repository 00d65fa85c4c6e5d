// Values as text in Rego's syntax, which is how they cross into and out of a Wasm module.
import { type Entry, RegoNumber, RegoObject, RegoSet, type Value } from './value.ts';

const SCALAR = /set\(\)|null|true|false|[-+.\d][-+.\deE]*/y;

/** Reads JSON, and what `opa_value_dump` writes. The text must be well formed. */
export function parseValue(text: string): Value {
  let at = 0;

  function peek(): string | undefined {
    while (text.charCodeAt(at) <= 32) at++;
    return text[at];
  }

  function string(): string {
    const start = at++;
    while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
    const content = text.slice(start + 1, at++);
    return content.includes('\\') ? JSON.parse(`"${content}"`) : content;
  }

  function scalar(): Value {
    SCALAR.lastIndex = at;
    const token = SCALAR.exec(text)?.[0];
    if (!token) throw new SyntaxError('a Rego value is malformed');
    at += token.length;
    if (token === 'set()') return new RegoSet([]);
    return /^[a-z]/.test(token) ? JSON.parse(token) : new RegoNumber(token);
  }

  function collection(end: string): Value {
    const items: Value[] = [];
    const entries: Entry[] = [];
    for (at++; peek() !== end; ) {
      const item = value();
      if (peek() === ':') {
        at++;
        entries.push([item, value()]);
      } else items.push(item);
      if (peek() === ',') at++;
    }
    at++;
    if (end === ']') return items;
    return items.length > 0 ? new RegoSet(items) : new RegoObject(entries);
  }

  function value(): Value {
    const first = peek();
    if (first === '"') return string();
    if (first === '[') return collection(']');
    return first === '{' ? collection('}') : scalar();
  }

  return value();
}

/** As OPA prints a value, given Go's way to quote a string. */
export function printValue(value: Value, quote: (text: string) => string = quoteJson): string {
  if (typeof value === 'string') return quote(value);
  if (value === null || typeof value === 'boolean') return String(value);
  if (value instanceof RegoNumber) return value.text;
  const print = (member: Value) => printValue(member, quote);
  if (Array.isArray(value)) return `[${value.map(print).join(', ')}]`;
  if (value instanceof RegoObject) {
    return `{${value.entries.map((entry) => entry.map(print).join(': ')).join(', ')}}`;
  }
  return value.items.length > 0 ? `{${value.items.map(print).join(', ')}}` : 'set()';
}

function quoteJson(text: string): string {
  return wellFormed(JSON.stringify(text));
}

/** Half a surrogate pair aborts a module's parser. Go reads it as U+FFFD. */
export function wellFormed(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:ud[89a-f]..|.)/g, (escaped) =>
    escaped.length > 2 ? '\ufffd' : escaped,
  );
}
