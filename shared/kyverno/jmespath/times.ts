import { formatDuration, parseDuration } from '../values/duration.ts';
import { type JmesFunction, taking } from './signature.ts';
import { parseTime, RFC_3339, type Time } from './time-layout.ts';

/** Go truncates a time from the start of the year 1. */
const MS_BEFORE_1970 = 62_135_596_800_000;

const clockOf = ({ ms, offset }: Time) => new Date(ms + offset * 60_000);
const msOf = (text: string) => parseTime(text).ms;
const between = (from: number, to: number) => formatDuration((to - from) * 1e6);
const now = () => format({ ms: Date.now(), offset: 0 });

function format(time: Time): string {
  const distance = new Date(Math.abs(time.offset) * 60_000).toISOString().slice(11, 16);
  const zone = time.offset === 0 ? 'Z' : `${time.offset < 0 ? '-' : '+'}${distance}`;
  return clockOf(time).toISOString().slice(0, 19) + zone;
}

const shifting = (move: (ms: number, byMs: number) => number) =>
  taking(['string', 'string'], (text, duration) => {
    const by = duration === '0' ? 0 : parseDuration(duration);
    if (by === undefined) throw new SyntaxError('the second argument is not a duration');
    const { ms, offset } = parseTime(text);
    return format({ ms: move(ms, by / 1e6), offset });
  });

export const TIMES: Record<string, JmesFunction> = {
  time_now: taking([], now),
  time_now_utc: taking([], now),
  time_utc: taking(['string'], (text) => format({ ms: msOf(text), offset: 0 })),
  time_add: shifting((ms, by) => ms + by),
  time_truncate: shifting((ms, by) => (by > 0 ? ms - ((ms + MS_BEFORE_1970) % by) : ms)),
  time_parse: taking(['string', 'string'], (layout, text) =>
    format(
      /^\d{9,}$/.test(layout) ? { ms: Number(text) * 1000, offset: 0 } : parseTime(text, layout),
    ),
  ),
  time_diff: taking(['string', 'string'], (from, to) => between(msOf(from), msOf(to))),
  time_since: taking(['string', 'string', 'string'], (layout, from, to) => {
    const read = (text: string) => parseTime(text, layout || RFC_3339).ms;
    return between(read(from), to ? read(to) : Date.now());
  }),
  time_before: taking(['string', 'string'], (one, other) => msOf(one) < msOf(other)),
  time_after: taking(['string', 'string'], (one, other) => msOf(one) > msOf(other)),
  time_between: taking(
    ['string', 'string', 'string'],
    (time, from, to) => msOf(time) > msOf(from) && msOf(time) < msOf(to),
  ),
  time_to_cron: taking(['string'], (text) => {
    const at = clockOf(parseTime(text));
    const date = [at.getUTCDate(), at.getUTCMonth() + 1, at.getUTCDay()];
    return [at.getUTCMinutes(), at.getUTCHours(), ...date].join(' ');
  }),
};
