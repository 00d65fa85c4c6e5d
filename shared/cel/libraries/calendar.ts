import { fail } from '../values/errors.ts';
import { type Library, method } from '../values/overload.ts';
import type { Run } from '../values/run.ts';
import { DURATION, floorDivide, MILLISECOND, SECOND, TIMESTAMP } from '../values/time.ts';
import { int } from '../values/value.ts';

const DAY_MS = 86_400_000;
const COST_OF_A_ZONE = 50;
const zones = new Map<string, Intl.DateTimeFormat>();

const PARTS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: (date) => (+date - new Date(date).setUTCMonth(0, 1)) / DAY_MS,
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = {
  getHours: 3600n * SECOND,
  getMinutes: 60n * SECOND,
  getSeconds: SECOND,
  getMilliseconds: MILLISECOND,
};

function zoneNamed(timeZone: string): Intl.DateTimeFormat {
  const key = timeZone.toLowerCase();
  try {
    const zone =
      zones.get(key) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    zones.set(key, zone);
    return zone;
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

/** `zone` is a name such as `Europe/Paris`, or an offset such as `-08:00`. */
function offsetMs(zone: string, time: number, run: Run): number {
  if (zone === '' || zone === 'UTC' || zone === 'Local') return 0;
  run.charge(COST_OF_A_ZONE);
  const offset = zone.includes(':') ? zone : zoneNamed(zone).format(time).split('GMT')[1] || '0:0';
  const [, sign, hours, minutes, seconds = 0] =
    /^([-+]?)(\d{1,4}):(\d{1,4})(?::(\d\d))?$/.exec(offset) ?? fail(`unknown time zone ${zone}`);
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + +seconds);
}

function dateIn(zone: string, nanos: bigint, run: Run): Date {
  const time = Number(floorDivide(nanos, MILLISECOND));
  return new Date(time + offsetMs(zone, time, run));
}

export const calendar: Library = [
  ...Object.entries(PARTS).flatMap(([name, partOf]) => [
    method(name, [TIMESTAMP], 'int', ([{ value }], run) => partOf(dateIn('UTC', value, run))),
    method(name, [TIMESTAMP, 'string'], 'int', ([{ value }, zone], run) =>
      partOf(dateIn(zone, value, run)),
    ),
  ]),
  ...Object.entries(UNITS).map(([name, unit]) =>
    method(name, [DURATION], 'int', ([{ value }]) => int(value / unit)),
  ),
];
