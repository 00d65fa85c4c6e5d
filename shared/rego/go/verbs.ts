// One operand of `sprintf`, as Go's `fmt` writes it for a verb.
import { formatFloat } from './floats.ts';
import { isPrintable, quote } from './quote.ts';

/** OPA hands Go an integer, a float or, for anything else, a string. */
export type Operand = bigint | number | string;

export interface Directive {
  readonly verb: string;
  readonly flags: string;
  readonly width?: number;
  readonly precision?: number;
}

const BASES: Record<string, number> = { b: 2, o: 8, O: 8, d: 10, v: 10, x: 16, X: 16 };
const PREFIXES: Record<string, string> = { b: '0b', x: '0x', X: '0X' };

export function typeOf(operand: Operand): string {
  if (typeof operand !== 'bigint') return typeof operand === 'number' ? 'float64' : 'string';
  return BigInt.asIntN(64, operand) === operand ? 'int' : '*big.Int';
}

export function formatOperand(operand: Operand, given: Directive): string {
  const { verb } = given;
  if (verb === 'T') return formatString(typeOf(operand), { ...given, verb: 's' }) ?? '';
  const isBig = typeOf(operand) === '*big.Int';
  // With %v, a plus asks for the names of a struct's fields.
  const directive =
    verb === 'v' && !isBig ? { ...given, flags: given.flags.replaceAll('+', '') } : given;
  const formatted = formatByType(operand, directive);
  if (formatted !== undefined) return formatted;
  if (isBig) return `%!${verb}(big.Int=${operand})`;
  const plain = typeof operand === 'string' ? 's' : typeof operand === 'number' ? 'g' : 'd';
  return `%!${verb}(${typeOf(operand)}=${formatByType(operand, { ...given, verb: plain })})`;
}

function formatByType(operand: Operand, directive: Directive): string | undefined {
  if (typeof operand === 'string') return formatString(operand, directive);
  if (typeof operand === 'number') return formatNumber(operand, directive);
  const { verb } = directive;
  if (typeOf(operand) === 'int') {
    return 'cqU'.includes(verb)
      ? formatRune(operand, directive)
      : formatInteger(operand, directive);
  }
  return formatInteger(operand, verb === 's' ? { ...directive, verb: 'd' } : directive);
}

function pad(text: string, { flags, width }: Directive, zeros = flags.includes('0')): string {
  const missing = width ? Math.max(width - [...text].length, 0) : 0;
  return flags.includes('-')
    ? text + ' '.repeat(missing)
    : (zeros ? '0' : ' ').repeat(missing) + text;
}

function signOf(isNegative: boolean, { flags }: Directive): string {
  if (isNegative) return '-';
  if (flags.includes('+')) return '+';
  return flags.includes(' ') ? ' ' : '';
}

/** How many characters the digits must fill with zeros. */
function zeroFilled({ flags, width = 0 }: Directive, sign: string): number {
  return flags.includes('0') && !flags.includes('-') ? width - sign.length : 0;
}

function formatString(whole: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'x' || verb === 'X') return pad(hexOf(whole, directive), directive);
  const text = precision === undefined ? whole : [...whole].slice(0, precision).join('');
  const isAlternate = flags.includes('#');
  if (verb === 's' || (verb === 'v' && !isAlternate)) return pad(text, directive);
  if (verb !== 'q' && verb !== 'v') return undefined;
  const isRaw = verb === 'q' && isAlternate && !/[^\t -~\x80-\u{10ffff}]|[`\ufeff]/u.test(text);
  return pad(isRaw ? `\`${text}\`` : quote(text, { asciiOnly: flags.includes('+') }), directive);
}

function hexOf(text: string, { verb, flags, precision }: Directive): string {
  const pairs = Buffer.from(text).subarray(0, precision).toString('hex').match(/../g) ?? [];
  const prefix = flags.includes('#') && pairs.length > 0 ? '0x' : '';
  const hex = prefix + pairs.join(flags.includes(' ') ? ` ${prefix}` : '');
  return verb === 'X' ? hex.toUpperCase() : hex;
}

function formatInteger(integer: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const base = BASES[verb];
  if (!base) return undefined;
  if (precision === 0 && integer === 0n) return pad('', directive, false);
  const sign = signOf(integer < 0n, directive);
  const plain = (integer < 0n ? -integer : integer).toString(base);
  const digits = (verb === 'X' ? plain.toUpperCase() : plain).padStart(
    precision ?? zeroFilled(directive, sign),
    '0',
  );
  const octal = base === 8 && !digits.startsWith('0') ? '0' : '';
  const prefix = flags.includes('#') ? (PREFIXES[verb] ?? octal) : '';
  return pad(`${sign}${verb === 'O' ? '0o' : ''}${prefix}${digits}`, directive, false);
}

function formatRune(integer: bigint, directive: Directive): string {
  const { verb, flags, precision = 0 } = directive;
  const isRune = integer >= 0n && integer <= 0x10ffffn && (integer < 0xd800n || integer > 0xdfffn);
  const character = isRune ? String.fromCodePoint(Number(integer)) : '\ufffd';
  if (verb === 'c') return pad(character, directive);
  if (verb === 'q')
    return pad(quote(character, { mark: "'", asciiOnly: flags.includes('+') }), directive);
  const hex = BigInt.asUintN(64, integer).toString(16).toUpperCase();
  const shown = flags.includes('#') && isRune && isPrintable(character) ? ` '${character}'` : '';
  return pad(`U+${hex.padStart(Math.max(precision, 4), '0')}${shown}`, directive, false);
}

function formatNumber(number: number, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const lower = 'EFGX'.includes(verb) ? verb.toLowerCase() : verb;
  let digits = formatFloat(Math.abs(number), lower, precision);
  if (digits === undefined) return undefined;
  if (flags.includes('#') && !'bv'.includes(verb)) {
    digits = withPoint(digits, 'gGx'.includes(verb) ? (precision ?? 6) : 0);
  }
  const sign = signOf(number < 0 || Object.is(number, -0), directive);
  const filled = digits.padStart(zeroFilled(directive, sign), '0');
  return pad(sign + (lower === verb ? filled : filled.toUpperCase()), directive, false);
}

/** The alternate form always has a point, and keeps zeros up to `significant` digits. */
function withPoint(digits: string, significant: number): string {
  const [mantissa = '', exponent = ''] = digits.split(digits.includes('p') ? /(?=p)/ : /(?=e)/);
  const count = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const zeros = '0'.repeat(Math.max(significant - count, 0));
  return `${mantissa}${mantissa.includes('.') ? '' : '.'}${zeros}${exponent}`;
}
