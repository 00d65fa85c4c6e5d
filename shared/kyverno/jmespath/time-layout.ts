// Reads a time by a layout of Go's, which spells out one fixed moment in the wanted format.
export interface Time {
  /** Since 1970, in UTC. */
  readonly ms: number;
  /** Minutes east of UTC. */
  readonly offset: number;
}

export const RFC_3339 = '2006-01-02T15:04:05Z07:00';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const ZONE = String.raw`[-+]\d\d(?::?\d\d){0,2}`;
const FRACTION = String.raw`(?:[.,]\d+)?`;

/** Longer spellings come before those that they start with. */
const PARTS: [spelling: string, field: string, pattern: string][] = [
  ['January', 'monthName', '[A-Za-z]{3,9}'],
  ['Jan', 'monthName', '[A-Za-z]{3}'],
  ['Monday', 'weekday', '[A-Za-z]{6,9}'],
  ['Mon', 'weekday', '[A-Za-z]{3}'],
  ['MST', 'zoneName', '[A-Z]{3,5}'],
  ['2006', 'year', '\\d{4}'],
  ['Z07(?::?00){0,2}', 'zone', `Z|${ZONE}`],
  ['-07(?::?00){0,2}', 'zone', ZONE],
  ['01', 'month', '\\d\\d'],
  ['02', 'day', '\\d\\d'],
  ['_2', 'day', ' ?\\d\\d?'],
  ['15|03', 'hour', '\\d\\d?'],
  ['04', 'minute', '\\d\\d'],
  ['05(?:[.,](?:0+|9+)(?!\\d))?', 'second', `\\d\\d${FRACTION}`],
  ['06', 'shortYear', '\\d\\d'],
  ['1', 'month', '\\d\\d?'],
  ['2', 'day', '\\d\\d?'],
  ['3', 'hour', '\\d\\d?'],
  ['4', 'minute', '\\d\\d?'],
  ['5', 'second', `\\d\\d?${FRACTION}`],
  ['PM|pm', 'half', '[AP]M|[ap]m'],
];
const SPELLING = new RegExp(`${PARTS.map(([spelling]) => `(${spelling})`).join('|')}|\\W`, 'g');

function fieldsOf(layout: string, text: string): Partial<Record<string, string>> {
  const names: string[] = [];
  const pattern = layout.replace(SPELLING, (token, ...groups: unknown[]) => {
    const part = PARTS.find((_, at) => groups[at] !== undefined);
    if (!part) return `\\${token}`;
    names.push(part[1]);
    return `(${part[2]})`;
  });
  const found = new RegExp(`^${pattern}$`).exec(text);
  if (!found) throw new SyntaxError('the time is not in the expected format');
  return Object.fromEntries(names.map((name, at) => [name, found[at + 1]]));
}

export function parseTime(text: string, layout = RFC_3339): Time {
  const { monthName, shortYear, half, zone = 'Z', second = '0', ...rest } = fieldsOf(layout, text);
  const century = Number(shortYear) < 69 ? 2000 : 1900;
  const year = shortYear ? century + Number(shortYear) : Number(rest.year ?? 0);
  const month = monthName
    ? MONTHS.indexOf(monthName.slice(0, 3).toLowerCase())
    : Number(rest.month ?? 1) - 1;
  const [clock, minute] = [Number(rest.hour ?? 0), Number(rest.minute ?? 0)];
  const hour = half ? (clock % 12) + (/p/i.test(half) ? 12 : 0) : clock;
  const seconds = Number(second.replace(',', '.'));
  const day = new Date(0);
  day.setUTCFullYear(year, month, Number(rest.day ?? 1));
  if (day.getUTCMonth() !== month || hour > 23 || minute > 59 || seconds >= 60) {
    throw new RangeError('there is no such time');
  }
  const offset = offsetOf(zone);
  return { ms: day.getTime() + ((hour * 60 + minute - offset) * 60 + seconds) * 1000, offset };
}

function offsetOf(zone: string): number {
  const [hours = 0, minutes = 0] = (zone.match(/\d\d/g) ?? []).map(Number);
  return (zone.startsWith('-') ? -1 : 1) * (hours * 60 + minutes);
}
