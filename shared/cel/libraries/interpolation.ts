// `format`, in the early version of the strings extension that Kubernetes keeps to.
import { order } from '../values/compare.ts';
import { fail } from '../values/errors.ts';
import { entriesOf, isMap } from '../values/maps.ts';
import type { Run } from '../values/run.ts';
import { DURATION, durationText, TIMESTAMP, timestampText } from '../values/time.ts';
import { BYTES, isList, kindOf, type List, numeric, TYPE, type Value } from '../values/value.ts';
import { doubleText, textOfBytes } from './conversions.ts';

const CLAUSE = /%(?:%|(?:\.(\d+))?(.?))/gs;
const ESCAPES = new Map([...'\x07\b\f\n\r\t\v\\"'].map((char, at) => [char, 'abfnrtv\\"'[at]]));
const RADIXES: Record<string, number> = { b: 2, o: 8, d: 10, x: 16, X: 16 };
const MOST_PRECISION = 100;
const COST_OF_A_DECIMAL = 10;

export function quote(text: string): string {
  const escaped = text.replace(/[\p{Cc}\\"]/gu, (char) =>
    ESCAPES.has(char) ? `\\${ESCAPES.get(char)}` : char,
  );
  return `"${escaped}"`;
}

function plain(value: Value, run: Run): string {
  if (isList(value)) return `[${value.map((item) => nested(item, run)).join(', ')}]`;
  if (isMap(value)) {
    const members = entriesOf(value, run).map(([key, item]) => [
      nested(key, run),
      nested(item, run),
    ]);
    members.sort(([left], [right]) => order(left, right));
    return `{${members.map((member) => member.join(':')).join(', ')}}`;
  }
  if (kindOf(value) === 'double') return doubleText(Number(numeric(value)));
  if (BYTES.holds(value)) return textOfBytes(value.value);
  if (TIMESTAMP.holds(value)) return timestampText(value.value);
  if (DURATION.holds(value)) return durationText(value.value);
  if (TYPE.holds(value)) return value.value;
  const scalar = numeric(value) ?? value;
  if (typeof scalar !== 'object' || scalar === null) return String(scalar);
  const kinds =
    'strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps';
  return misused(`string clause can only be used on ${kinds}`, value);
}

/** Inside a list or a map, a value is written as a literal. */
function nested(value: Value, run: Run): string {
  const text = plain(value, run);
  run.charge(1 + text.length / 10);
  if (typeof value === 'string') return quote(text);
  if (BYTES.holds(value)) return `b${quote(text)}`;
  if (TIMESTAMP.holds(value)) return `timestamp("${text}")`;
  if (DURATION.holds(value)) return `duration("${text}")`;
  if (kindOf(value) !== 'double') return text;
  const magnitude = Number(numeric(value));
  return Number.isFinite(magnitude) ? plainDecimal(magnitude, 6) : `"${text}"`;
}

function misused(rule: string, value: Value): never {
  return fail(`error during formatting: ${rule}, was given ${kindOf(value)}`);
}

const INTEGER_RULES: Record<string, string> = {
  b: 'only integers and bools can be formatted as binary',
  o: 'octal clause can only be used on integers',
  d: 'decimal clause can only be used on integers',
  x: 'only integers, byte buffers, and strings can be formatted as hex',
};

function digits(value: Value, verb: string): string {
  if (verb === 'b' && typeof value === 'boolean') return value ? '1' : '0';
  if (verb === 'x' && typeof value === 'string') return Buffer.from(value).toString('hex');
  if (verb === 'x' && BYTES.holds(value)) return value.value.toString('hex');
  if (!/^u?int$/.test(kindOf(value))) misused(INTEGER_RULES[verb] ?? '', value);
  return BigInt(numeric(value) ?? 0).toString(RADIXES[verb]);
}

/** The server writes these as American English does, with commas and superscripts. */
function decimal(value: Value, verb: string, precision: number): string {
  const isNamed = value === 'NaN' || value === 'Infinity' || value === '-Infinity';
  if (!isNamed && kindOf(value) !== 'double') {
    misused(
      `${verb === 'f' ? 'fixed-point' : 'scientific'} clause can only be used on doubles`,
      value,
    );
  }
  const magnitude = Number(numeric(value) ?? value);
  if (!Number.isFinite(magnitude)) return String(magnitude).replace('Infinity', '∞');
  if (verb === 'f') return fixed(magnitude, precision);
  const [mantissa, exponent = ''] = magnitude.toExponential(6).split('e');
  const raised = exponent
    .slice(1)
    .padStart(2, '0')
    .replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'.charAt(+digit));
  return `${mantissa}×10${exponent.startsWith('-') ? '⁻' : ''}${raised}`.padStart(precision);
}

/** From 1e21 on, `toFixed` writes an exponent. */
function plainDecimal(value: number, precision: number): string {
  if (Math.abs(value) < 1e21) return value.toFixed(precision);
  return `${BigInt(value)}${(0).toFixed(precision).slice(1)}`;
}

function fixed(value: number, precision: number): string {
  const size = Math.abs(value);
  let text = plainDecimal(size, precision);
  // `toFixed` rounds an exact half up, and the server to the even digit.
  const isHalf = (size * 2 ** (precision + 1)) % 2 === 1;
  if (isHalf && /[13579]$/.test(text)) text = text.slice(0, -1) + (Number(text.at(-1)) - 1);
  return (
    (value < 0 ? '-' : '') + text.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','))
  );
}

function checkVerb(verb: string): void {
  if (verb === '') fail('unexpected end of string');
  if (!'sfebodxX'.includes(verb)) {
    fail(`could not parse formatting clause: unrecognized formatting clause "${verb}"`);
  }
}

function clause(value: Value, verb: string, precision: number, run: Run): string {
  if (verb === 's') return plain(value, run);
  if (verb === 'X') return digits(value, 'x').toUpperCase();
  if (verb in RADIXES) return digits(value, verb);
  run.charge(COST_OF_A_DECIMAL);
  return decimal(value, verb, Math.min(precision, MOST_PRECISION));
}

export function interpolate([template, args]: [string, List], run: Run): string {
  let used = 0;
  return template.replace(CLAUSE, (_, precision = '6', verb?: string) => {
    if (verb === undefined) return '%';
    const value = args[used++];
    if (value === undefined) fail(`index ${used - 1} out of range`);
    checkVerb(verb);
    const text = clause(value, verb, Number(precision), run);
    run.charge(1 + text.length / 10);
    return text;
  });
}
