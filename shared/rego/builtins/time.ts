import { fieldsOf, momentOf, SECOND, type WallTime, wallTimeOf } from '../go/clock.ts';
import { fractionOf } from '../go/fractions.ts';
import { formatTime, parseTime, WEEKDAYS } from '../go/layouts.ts';
import { RegoNumber, type Value } from '../values/value.ts';
import { type Builtins, integer, noResult, number, once, parsed, text } from './operands.ts';

const RFC_3339 = '2006-01-02T15:04:05Z07:00';
const RFC_3339_NANO = '2006-01-02T15:04:05.999999999Z07:00';
const NAMED_LAYOUTS = new Map([
  ['ANSIC', 'Mon Jan _2 15:04:05 2006'],
  ['UnixDate', 'Mon Jan _2 15:04:05 MST 2006'],
  ['RubyDate', 'Mon Jan 02 15:04:05 -0700 2006'],
  ['RFC822', '02 Jan 06 15:04 MST'],
  ['RFC822Z', '02 Jan 06 15:04 -0700'],
  ['RFC850', 'Monday, 02-Jan-06 15:04:05 MST'],
  ['RFC1123', 'Mon, 02 Jan 2006 15:04:05 MST'],
  ['RFC1123Z', 'Mon, 02 Jan 2006 15:04:05 -0700'],
  ['RFC3339', RFC_3339],
  ['RFC3339Nano', RFC_3339_NANO],
]);

const HOUR = 3600n * SECOND;
const UNITS = new Map(
  Object.entries({
    ns: 1n,
    us: 1000n,
    µs: 1000n,
    μs: 1000n,
    ms: 1_000_000n,
    s: SECOND,
    m: 60n * SECOND,
    h: HOUR,
    d: 24n * HOUR,
    w: 7n * 24n * HOUR,
    y: 365n * 24n * HOUR,
  }),
);

function layoutOf(operand: Value): string {
  return NAMED_LAYOUTS.get(text(operand)) ?? text(operand);
}

function inRange(nanoseconds: bigint | undefined): bigint {
  return nanoseconds !== undefined && BigInt.asIntN(64, nanoseconds) === nanoseconds
    ? nanoseconds
    : noResult();
}

/** From nanoseconds, or a list of them and a zone. */
function timeOf(operand: Value): WallTime {
  const [moment, zone = ''] = Array.isArray(operand) ? operand : [operand];
  const [top, bottom] = fractionOf(number(moment).text) ?? noResult();
  if (top % bottom !== 0n) noResult();
  return parsed(() => wallTimeOf(inRange(top / bottom), text(zone)));
}

function parseDuration(written: string): bigint {
  const unsigned = written.replace(/^[-+]/, '');
  if (unsigned === '0') return 0n;
  let total = 0n;
  for (const part of unsigned.split(/(?<=[^\d.])(?=[\d.])/)) {
    const [, amount = '', unit = ''] = /^([\d.]*)(.*)$/s.exec(part) ?? [];
    const [top, bottom] = fractionOf(amount) ?? noResult();
    total += (top * (UNITS.get(unit) ?? noResult())) / bottom;
  }
  return inRange(written.startsWith('-') ? -total : total);
}

function addDate(operand: Value, years: Value, months: Value, days: Value): RegoNumber {
  const time = timeOf(operand);
  const [year = 0, month = 0, day = 0] = fieldsOf(time.date);
  const changed = time.date.setUTCFullYear(
    year + integer(years),
    month - 1 + integer(months),
    day + integer(days),
  );
  return new RegoNumber(inRange(Number.isNaN(changed) ? undefined : momentOf(time)));
}

/** Years, months, days, hours, minutes and seconds, on the wall clock of the first. */
function difference(left: Value, right: Value): number[] {
  const [one, other] = [timeOf(left), timeOf(right)];
  const moments = [one, other]
    .map(({ date, offset }) => date.getTime() - offset * 1000)
    .sort((a, b) => a - b);
  const [from = [], to = []] = moments.map((ms) =>
    fieldsOf(wallTimeOf(BigInt(ms) * 1_000_000n, one.zone).date),
  );
  const daysInMonth = new Date(Date.UTC(from[0] ?? 0, from[1] ?? 0, 0)).getUTCDate();
  const sizes = [0, 12, daysInMonth, 24, 60, 60];
  let borrowed = 0;
  const parts = [5, 4, 3, 2, 1, 0].map((at) => {
    const part = (to[at] ?? 0) - (from[at] ?? 0) - borrowed;
    borrowed = Number(part < 0);
    return part + borrowed * (sizes[at] ?? 0);
  });
  return parts.reverse();
}

const numbers = (values: number[]) => values.map((value) => new RegoNumber(value));

export const TIME: Builtins = {
  'time.now_ns'() {
    return once(this, 'now', () => new RegoNumber(BigInt(Date.now()) * 1_000_000n));
  },
  'time.parse_ns': (layout, written) =>
    new RegoNumber(inRange(parseTime(layoutOf(layout), text(written)))),
  'time.parse_rfc3339_ns': (written) => new RegoNumber(inRange(parseTime(RFC_3339, text(written)))),
  'time.parse_duration_ns': (written) => new RegoNumber(parseDuration(text(written))),
  'time.format': (time) =>
    formatTime(timeOf(time), layoutOf((Array.isArray(time) && time[2]) || RFC_3339_NANO)),
  'time.date': (time) => numbers(fieldsOf(timeOf(time).date).slice(0, 3)),
  'time.clock': (time) => numbers(fieldsOf(timeOf(time).date).slice(3)),
  'time.weekday': (time) => WEEKDAYS[timeOf(time).date.getUTCDay()] ?? noResult(),
  'time.add_date': addDate,
  'time.diff': (left, right) => numbers(difference(left, right)),
};
