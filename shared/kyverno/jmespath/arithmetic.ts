// Arithmetic on numbers, quantities and durations.
import { formatDuration, parseDuration, SECOND } from '../values/duration.ts';
import { isNumber, quantityIn } from '../values/scalars.ts';
import { type JmesFunction, taking } from './signature.ts';

const ONE = 10n ** 9n;

interface Operand {
  readonly unit: 'number' | 'quantity' | 'duration';
  /** Of a duration, in seconds. */
  readonly amount: number;
  /** In billionths. */
  readonly exact: bigint;
  readonly isBinary?: boolean;
}

function operandOf(value: unknown): Operand {
  const exact = quantityIn(value);
  if (isNumber(value)) return { unit: 'number', amount: Number(value), exact: exact ?? 0n };
  if (exact !== undefined) {
    const isBinary = String(value).endsWith('i');
    return { unit: 'quantity', amount: Number(exact) / SECOND, exact, isBinary };
  }
  const time = parseDuration(value);
  if (time === undefined) throw new TypeError('an operand is no number, quantity or duration');
  return { unit: 'duration', amount: time / SECOND, exact: BigInt(time) };
}

/** The shortest exact form, as Kubernetes writes one. */
function formatQuantity(billionths: bigint, isBinary = false): string {
  if (billionths === 0n) return '0';
  const isLarge =
    billionths % ONE === 0n && (billionths >= 1024n * ONE || billionths <= -1024n * ONE);
  const [step, suffixes] =
    isBinary && isLarge
      ? [1024n, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']]
      : [1000n, ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E']];
  let [amount, at] = [step === 1024n ? billionths / ONE : billionths, 0];
  for (; amount % step === 0n && at < suffixes.length - 1; at++) amount /= step;
  return `${amount}${suffixes[at]}`;
}

/** `onExact` and `onNumbers` are the same operation. The result has the unit of the first operand that has one. */
function combining(
  onNumbers: (left: number, right: number) => number,
  onExact: (left: bigint, right: bigint) => bigint,
  ofLikeUnits: 'keeps' | 'cancels' | 'fails' = 'keeps',
) {
  return (first: unknown, second: unknown) => {
    const [left, right] = [operandOf(first), operandOf(second)];
    const plain = onNumbers(left.amount, right.amount);
    if (!Number.isFinite(plain)) throw new RangeError('the divisor is zero');
    const [measured, other] = [left, right].filter(({ unit }) => unit !== 'number');
    if (!measured) return plain;
    if (other && (other.unit !== measured.unit || ofLikeUnits === 'fails')) {
      throw new TypeError(`it does not take a ${left.unit} and a ${right.unit}`);
    }
    if (other && ofLikeUnits === 'cancels') return plain;
    const exact = onExact(left.exact, right.exact);
    return measured.unit === 'duration'
      ? formatDuration(Number(exact))
      : formatQuantity(exact, measured.isBinary);
  };
}

const add = combining(
  (left, right) => left + right,
  (left, right) => left + right,
);
const binary = (body: ReturnType<typeof combining>) => taking(['any', 'any'], body);

export const ARITHMETIC: Record<string, JmesFunction> = {
  add: binary(add),
  subtract: binary(
    combining(
      (left, right) => left - right,
      (left, right) => left - right,
    ),
  ),
  multiply: binary(
    combining(
      (left, right) => left * right,
      (left, right) => (left * right) / ONE,
      'fails',
    ),
  ),
  divide: binary(
    combining(
      (left, right) => left / right,
      (left, right) => (left * ONE) / right,
      'cancels',
    ),
  ),
  modulo: binary(
    combining(
      (left, right) => left % right,
      (left, right) => left % right,
    ),
  ),
  sum: taking(['array'], (items) => {
    if (items.length === 0) throw new RangeError('the array is empty');
    return items.reduce((total, item) => add(total, item));
  }),
  round: taking(['number', 'number'], (value, places) => {
    if (!Number.isInteger(places) || places < 0) throw new RangeError('the places are no count');
    return (Math.sign(value) * Math.round(Math.abs(value) * 10 ** places)) / 10 ** places;
  }),
};
