import { isUtf8 } from 'node:buffer';
import { fail } from '../values/errors.ts';
import { func, type Library, type Overload } from '../values/overload.ts';
import { Run } from '../values/run.ts';
import {
  DURATION,
  durationText,
  floorDivide,
  parseDuration,
  parseTimestamp,
  SECOND,
  TIMESTAMP,
  timestamp,
  timestampText,
} from '../values/time.ts';
import { BYTES, double, int, kindOf, numberOf, TYPE, UINT, uint } from '../values/value.ts';

function unconvertible(type: string): never {
  return fail(`type conversion error from 'string' to '${type}'`);
}

/** Go's `%g`. */
export function doubleText(value: number): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const isPlain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6;
  return isPlain ? String(value) : value.toExponential().replace(/(?<=e[-+])\d$/, '0$&');
}

function parseDouble(text: string): number {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const isDecimal = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text);
  return isDecimal && Number.isFinite(Number(text)) ? Number(text) : unconvertible('double');
}

function parseInteger(text: string, type: 'int' | 'uint'): bigint {
  const isSigned = type === 'int';
  const isDecimal = (isSigned ? /^[-+]?\d+$/ : /^\d+$/).test(text);
  const value = isDecimal && Math.abs(Number(text)) < 1e20 ? BigInt(text) : unconvertible(type);
  return (isSigned ? BigInt.asIntN : BigInt.asUintN)(64, value) === value
    ? value
    : unconvertible(type);
}

function parseBool(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : unconvertible('bool');
}

export function textOfBytes(bytes: Buffer): string {
  return isUtf8(bytes)
    ? bytes.toString()
    : fail('invalid UTF-8 in bytes, cannot convert to string');
}

/** A literal that cannot be converted is refused at compile time. */
function vetted(overload: Overload): Overload {
  return {
    ...overload,
    vet: ([value]) => value !== undefined && overload.call([value], new Run()),
  };
}

const toDuration = (text: string) =>
  DURATION.of(parseDuration(text) ?? unconvertible(DURATION.name));
const toTimestamp = (text: string) =>
  timestamp(parseTimestamp(text) ?? unconvertible(TIMESTAMP.name));
const truncated = (value: number) => BigInt(Math.trunc(value));

export const conversions: Library = [
  ...['bool', 'int', 'uint', 'double', 'string', 'bytes'].map((type) =>
    func(type, [type], type, ([value]) => value),
  ),
  func('duration', [DURATION], DURATION, ([value]) => value),
  func('timestamp', [TIMESTAMP], TIMESTAMP, ([value]) => value),
  func('dyn', ['T'], 'dyn', ([value]) => value),
  func('type', ['T'], TYPE, ([value]) => TYPE.of(kindOf(value))),
  func('bool', ['string'], 'bool', ([text]) => parseBool(text)),
  func('bytes', ['string'], BYTES, ([text]) => BYTES.of(Buffer.from(text))),
  func('int', [UINT], 'int', ([{ value }]) => int(value)),
  func('int', ['double'], 'int', ([value]) =>
    Math.abs(numberOf(value)) < 2 ** 63
      ? int(truncated(numberOf(value)))
      : fail('integer overflow'),
  ),
  func('int', [TIMESTAMP], 'int', ([{ value }]) => int(floorDivide(value, SECOND))),
  func('int', [DURATION], 'int', ([{ value }]) => int(value)),
  func('int', ['string'], 'int', ([text]) => int(parseInteger(text, 'int'))),
  func('uint', ['int'], UINT, ([value]) => uint(BigInt(value))),
  func('uint', ['double'], UINT, ([value]) =>
    uint(numberOf(value) >= 0 && numberOf(value) < Infinity ? truncated(numberOf(value)) : -1n),
  ),
  func('uint', ['string'], UINT, ([text]) => uint(parseInteger(text, 'uint'))),
  func('double', ['int'], 'double', ([value]) => double(Number(value))),
  func('double', [UINT], 'double', ([{ value }]) => double(Number(value))),
  func('double', ['string'], 'double', ([text]) => double(parseDouble(text))),
  func('string', ['bool'], 'string', ([value]) => String(value)),
  func('string', ['int'], 'string', ([value]) => String(value)),
  func('string', [UINT], 'string', ([{ value }]) => String(value)),
  func('string', ['double'], 'string', ([value]) => doubleText(numberOf(value))),
  func('string', [BYTES], 'string', ([{ value }]) => textOfBytes(value)),
  func('string', [DURATION], 'string', ([{ value }]) => durationText(value)),
  func('string', [TIMESTAMP], 'string', ([{ value }]) => timestampText(value)),
  func('timestamp', ['int'], TIMESTAMP, ([seconds]) => timestamp(BigInt(seconds) * SECOND)),
  func('duration', ['string'], DURATION, ([text]) => toDuration(text)),
  func('timestamp', ['string'], TIMESTAMP, ([text]) => toTimestamp(text)),
].map(vetted);
