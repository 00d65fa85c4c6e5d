// Go describes a format of time by how it would write 15:04:05 on Monday, January 2, 2006, at -0700.
import { fieldsOf, parseOffset, SECOND, type WallTime } from './clock.ts';

export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
const DAY_MS = 86_400_000;

/** Splitting by it leaves text at the even places, and the layout's words at the odd ones. */
const WORD =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|__2|_2(?!006)|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d))/;

/** The numeric words: which field each is, and how it is padded. */
const NUMBERS: Readonly<Record<string, readonly [field: string, width: number, filler?: string]>> =
  {
    2006: ['year', 4],
    '06': ['shortYear', 2],
    '01': ['month', 2],
    1: ['month', 1],
    '02': ['day', 2],
    _2: ['day', 2, ' '],
    2: ['day', 1],
    '002': ['yearDay', 3],
    __2: ['yearDay', 3, ' '],
    15: ['hour', 2],
    '03': ['dialHour', 2],
    3: ['dialHour', 1],
    '04': ['minute', 2],
    4: ['minute', 1],
    '05': ['second', 2],
    5: ['second', 1],
  };

export function formatTime(time: WallTime, layout: string): string {
  const [year = 0, month = 0, day, hour = 0, minute, second] = fieldsOf(time.date);
  const yearDay = Math.floor((time.date.getTime() - Date.UTC(year, 0, 0)) / DAY_MS);
  const fields: Record<string, number | undefined> = {
    year,
    month,
    day,
    hour,
    minute,
    second,
    yearDay,
    shortYear: year % 100,
    dialHour: hour % 12 || 12,
  };
  const [monthName, weekday] = [MONTHS[month - 1], WEEKDAYS[time.date.getUTCDay()]];
  const names: Record<string, string | undefined> = {
    January: monthName,
    Jan: monthName?.slice(0, 3),
    Monday: weekday,
    Mon: weekday?.slice(0, 3),
    PM: hour < 12 ? 'AM' : 'PM',
    pm: hour < 12 ? 'am' : 'pm',
    // Node does not know the zones' abbreviations, so this is what Go writes for a zone without one.
    MST: time.offset === 0 ? 'UTC' : formatOffset(time.offset, '-0700'),
  };

  function write(word: string): string {
    const [field, width = 0, filler = '0'] = NUMBERS[word] ?? [];
    if (field) return String(fields[field]).padStart(width, filler);
    if (/^[-Z]/.test(word)) return formatOffset(time.offset, word);
    return names[word] ?? formatFraction(time.nanoseconds, word);
  }

  return layout
    .split(WORD)
    .map((part, at) => (at % 2 ? write(part) : part))
    .join('');
}

function formatOffset(offset: number, word: string): string {
  if (offset === 0 && word.startsWith('Z')) return 'Z';
  const parts = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 19).split(':');
  return (offset <= -60 ? '-' : '+') + word.slice(1).replace(/\d\d/g, () => parts.shift() ?? '');
}

function formatFraction(nanoseconds: number, word: string): string {
  const written =
    word[0] +
    String(nanoseconds)
      .padStart(9, '0')
      .slice(0, word.length - 1);
  return word.endsWith('9') ? written.replace(/[.,]?0*$/, '') : written;
}

type Reader = readonly [field: string, pattern: string];

function anyCase(names: string[], length?: number): string {
  const either = (letter: string) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`;
  return names.map((name) => name.slice(0, length).replace(/./g, either)).join('|');
}

const NAME_READERS: Readonly<Record<string, Reader>> = {
  January: ['monthName', anyCase(MONTHS)],
  Jan: ['monthName', anyCase(MONTHS, 3)],
  Monday: ['weekday', anyCase(WEEKDAYS)],
  Mon: ['weekday', anyCase(WEEKDAYS, 3)],
  MST: ['zone', 'GMT[-+]\\d\\d?|[A-Z]{3,4}T|[A-Z]{3}|[-+]\\d{2,}'],
  PM: ['half', '[AP]M'],
  pm: ['half', '[ap]m'],
};

/** The field that a word stands for, and a regular expression for it. */
function readerOf(word: string): Reader {
  const [field, width = 0, filler] = NUMBERS[word] ?? [];
  if (field && filler) return [field, ` {0,${width - 1}}\\d{1,${width}}`];
  if (field) return [field, width === 1 || word === '15' ? '\\d\\d|\\d(?!\\d)' : `\\d{${width}}`];
  const offset = `[-+]${word.slice(1).replace(/\d/g, '\\d')}`;
  if (word.startsWith('-')) return ['offset', offset];
  if (word.startsWith('Z')) return ['offset', `Z|${offset}`];
  const fraction = word.endsWith('9') ? '(?:[.,]\\d+)?' : `[.,]\\d{${word.length - 1}}`;
  return NAME_READERS[word] ?? ['fraction', fraction];
}

function readFields(layout: string, text: string): Partial<Record<string, string>> | undefined {
  const names: string[] = [];
  const patterns = layout.split(WORD).map((part, at, parts) => {
    if (at % 2 === 0) return part.replace(/[^\w ]/g, '\\$&').replace(/ +/g, '(?: +(?! )|$)');
    const [field, pattern] = readerOf(part);
    // Seconds may have a fraction although the layout has none.
    const isOpen = field === 'second' && !/^[.,]/.test(parts[at + 2] ?? '');
    names.push(field, ...(isOpen ? ['fraction'] : []));
    return `(${pattern})${isOpen ? '([.,]\\d+)?' : ''}`;
  });
  const found = new RegExp(`^${patterns.join('')}$`).exec(text);
  const fields = found && names.map((name, at) => [name, found[at + 1]]);
  return fields ? Object.fromEntries(fields.filter(([, value]) => value)) : undefined;
}

/** Nothing, if the text is not a time in that layout. A zone's abbreviation counts as UTC. */
export function parseTime(layout: string, text: string): bigint | undefined {
  const read = readFields(layout, text);
  if (!read || Number(read.dialHour) > 12) return undefined;
  const { shortYear, monthName, half, fraction = '', offset = '' } = read;
  const year = Number(read.year ?? 0) || yearOf(Number(shortYear));
  const named = MONTHS.findIndex(
    (name) => monthName && name.toLowerCase().startsWith(monthName.toLowerCase()),
  );
  const month = Number(read.month ?? (named + 1 || 1));
  const hour = hourOf(Number(read.hour ?? read.dialHour ?? 0), half?.toLowerCase());
  const [day, minute, second] = [
    Number(read.day ?? 1),
    Number(read.minute ?? 0),
    Number(read.second ?? 0),
  ];
  const date = new Date(Date.UTC(year, month - 1, day, hour, minute, second));
  if (String(fieldsOf(date)) !== String([year, month, day, hour, minute, second])) return undefined;
  if (read.yearDay) date.setUTCMonth(0, Number(read.yearDay));
  if (date.getUTCFullYear() !== year || /^.(2[5-9]|[3-9]|\d\d:?(6[1-9]|[7-9]))/.test(offset))
    return undefined;
  const seconds = date.getTime() / 1000 - parseOffset(offset);
  return BigInt(seconds) * SECOND + BigInt(fraction.slice(1, 10).padEnd(9, '0'));
}

function yearOf(short: number): number {
  return short + (short < 69 ? 2000 : 1900);
}

function hourOf(hour: number, half: string | undefined): number {
  if (half === 'pm' && hour < 12) return hour + 12;
  return half === 'am' && hour === 12 ? 0 : hour;
}
