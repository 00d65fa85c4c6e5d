// Strings as Go's `strconv.Quote` writes them.

const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;
const NAMED = new Map([...'\x07\b\f\n\r\t\v\\'].map((mark, at) => [mark, `\\${'abfnrtv\\'[at]}`]));

export function isPrintable(character: string): boolean {
  return !UNPRINTABLE.test(character);
}

export function quote(text: string, { mark = '"', asciiOnly = false } = {}): string {
  const escaped = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    if (character === mark) return `\\${mark}`;
    const named = NAMED.get(character);
    if (named) return named;
    if (isPrintable(character) && !(asciiOnly && code > 0x7f)) return character;
    const hex = (width: number) => code.toString(16).padStart(width, '0');
    if (code <= 0x7f) return `\\x${hex(2)}`;
    return code <= 0xffff ? `\\u${hex(4)}` : `\\U${hex(8)}`;
  });
  return mark + escaped + mark;
}
