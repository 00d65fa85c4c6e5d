import { DURATION, func, type Library, TIMESTAMP, timestamp } from '../../../cel/index.ts';
import { floorDivide, MILLISECOND, SECOND } from '../../../cel/values/time.ts';

/** Go counts its multiples from the year 1. */
const SINCE_YEAR_1 = 62_135_596_800n * SECOND;

export const times: Library = [
  func('time.now', [], TIMESTAMP, () => timestamp(BigInt(Date.now()) * MILLISECOND)),
  func('time.truncate', [TIMESTAMP, DURATION], TIMESTAMP, ([{ value }, { value: step }]) =>
    timestamp(step > 0n ? value - ((value + SINCE_YEAR_1) % step) : value),
  ),
  func('time.toCron', [TIMESTAMP], 'string', ([{ value }]) => {
    const at = new Date(Number(floorDivide(value, MILLISECOND)));
    const day = [at.getUTCDate(), at.getUTCMonth() + 1, at.getUTCDay()];
    return [at.getUTCMinutes(), at.getUTCHours(), ...day].join(' ');
  }),
];
