import { stringify } from 'yaml';

/** What could drive a terminal, start a line, reverse the text around it, or is illegal in XML. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu;

/** One line of printable text. The escapes are JSON's, so it also suits serialised JSON. */
export function visible(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function visibleLines(text: string): string {
  return text.split('\n').map(visible).join('\n');
}

/** For the text and the attributes of both HTML and XML. It keeps line breaks. */
export function markup(text: string): string {
  return visibleLines(text).replace(/[&<>"'\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** JSON on one line, which reads back as the same value and is safe to print. */
export function json(value: unknown): string {
  return visible(JSON.stringify(value));
}

/** The same as YAML. Every string is quoted as in JSON, where the escapes mean what they replace. */
export function yaml(value: unknown): string {
  return visibleLines(
    stringify(value, {
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'PLAIN',
      doubleQuotedAsJSON: true,
      aliasDuplicateObjects: false,
      lineWidth: 0,
    }),
  );
}

/** Writes the items of one JSON array over several calls, each on a line of its own. */
export function jsonItems(): (items: readonly unknown[]) => string {
  let count = 0;
  return (items) => items.map((item) => `${count++ > 0 ? ',' : ''}\n${json(item)}`).join('');
}
