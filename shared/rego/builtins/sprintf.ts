// Go's `fmt.Sprintf`, with what it writes for a mistake, since messages must be Gatekeeper's.

import { quote } from '../go/quote.ts';
import { formatOperand, type Operand, typeOf } from '../go/verbs.ts';
import { printValue } from '../values/text.ts';
import { RegoNumber, type Value } from '../values/value.ts';

const INDEX = String.raw`(\[[^\]]*\]|\[)?`;
/** Flags, index, width, then a point with an index and a precision, then an index and the verb. */
const DIRECTIVE = new RegExp(
  String.raw`%([-+# 0]*)${INDEX}(\*|\d+)?(?:(\.)(?=.)${INDEX}(\*|\d+)?)?${INDEX}(.?)`,
  'gsu',
);
const MAX_WIDTH = 1e6;

export function sprintf(format: string, values: readonly Value[]): string {
  const cursor = new Cursor(values.map(operandOf));
  const text = format.replace(DIRECTIVE, (_, ...groups) => cursor.format(groups));
  return text + cursor.extra();
}

function operandOf(value: Value): Operand {
  if (typeof value === 'string') return value;
  if (!(value instanceof RegoNumber)) return printValue(value, quote);
  const number = value.integer ?? Number(value.text);
  return number === Infinity || number === -Infinity ? value.text : number;
}

/** Hands out the operands in turn, or as indexes such as `%[2]v` ask. */
class Cursor {
  readonly #operands: readonly Operand[];
  #next = 0;
  #reordered = false;
  #badIndex = false;
  #complaints = '';

  constructor(operands: readonly Operand[]) {
    this.#operands = operands;
  }

  format(groups: (string | undefined)[]): string {
    const [written = '', first, givenWidth, point, second, givenPrecision, third, verb] = groups;
    this.#complaints = '';
    // An index stands before a star or the verb, and never before digits.
    this.#badIndex =
      first !== undefined && givenWidth !== '*' && (givenWidth ?? point) !== undefined;
    this.#seek(first);
    const width = this.#size(givenWidth, 'WIDTH');
    this.#seek(second);
    const precision = point ? this.#size(givenPrecision ?? '0', 'PREC') : undefined;
    this.#seek(third);
    if (!verb || verb === '%') return this.#complaints + (verb || '%!(NOVERB)');
    if (this.#badIndex) return `${this.#complaints}%!${verb}(BADINDEX)`;
    const operand = this.#take();
    if (operand === undefined) return `${this.#complaints}%!${verb}(MISSING)`;
    const flags = width !== undefined && width < 0 ? `${written}-` : written;
    return (
      this.#complaints +
      formatOperand(operand, { verb, flags, width: width && Math.abs(width), precision })
    );
  }

  extra(): string {
    const rest = this.#reordered ? [] : this.#operands.slice(this.#next);
    const shown = rest.map(
      (each) => `${typeOf(each)}=${formatOperand(each, { verb: 'v', flags: '' })}`,
    );
    return rest.length > 0 ? `%!(EXTRA ${shown.join(', ')})` : '';
  }

  #take(): Operand | undefined {
    return this.#next < this.#operands.length ? this.#operands[this.#next++] : undefined;
  }

  #seek(index: string | undefined): void {
    if (index === undefined) return;
    this.#reordered = true;
    const position = Number(/^\[(\d+)\]$/.exec(index)?.[1]);
    if (position >= 1 && position <= this.#operands.length) this.#next = position - 1;
    else this.#badIndex = true;
  }

  #size(given: string | undefined, what: 'WIDTH' | 'PREC'): number | undefined {
    if (given === undefined) return undefined;
    const operand = given === '*' ? this.#take() : BigInt(given);
    const least = what === 'WIDTH' ? -MAX_WIDTH : 0;
    if (typeof operand === 'bigint' && operand >= least && operand <= MAX_WIDTH)
      return Number(operand);
    this.#complaints += `%!(BAD${what})`;
    return undefined;
  }
}
