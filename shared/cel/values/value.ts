import { fail } from './errors.ts';
import type { Run } from './run.ts';

/**
 * Plain JSON is a CEL value as it stands, so nothing is converted: a safe integer or a bigint is an
 * int, any other number a double, an array a list, and an object a map. The rest is `Boxed`.
 */
export type Value = null | boolean | number | bigint | string | List | Fields | Boxed;
export type List = readonly Value[];
export type Fields = { readonly [key: string]: Value | undefined };
/** A bigint only where a number would not be exact. */
export type Int = number | bigint;

export abstract class Boxed {
  /** The name of its CEL type. */
  abstract readonly kind: string;
}

export interface OpaqueTraits<T> {
  /** By default, `===` of what is held. */
  equals?(left: T, right: T): boolean;
  /** Without it, a result that holds such a value cannot become JSON. */
  toJson?(value: T): unknown;
  /** Lets expressions select fields. `undefined` if there is no such field. */
  field?(value: T, name: string, run: Run): Value | undefined;
}

/** A type whose values only functions can look into. */
export class OpaqueType<T> {
  constructor(
    readonly name: string,
    readonly traits: OpaqueTraits<T> = {},
  ) {}

  of(value: T): Opaque<T> {
    return new Opaque(this, value);
  }

  holds(value: unknown): value is Opaque<T> {
    return value instanceof Opaque && value.type === this;
  }
}

export class Opaque<T = unknown> extends Boxed {
  readonly kind: string;
  constructor(
    readonly type: OpaqueType<T>,
    readonly value: T,
  ) {
    super();
    this.kind = type.name;
  }
}

export class Optional extends Boxed {
  readonly kind = 'optional_type';
  constructor(readonly value: Value | undefined) {
    super();
  }
}

export const NONE = new Optional(undefined);

/** What `Object{…}`, `Object.spec{…}` and `JSONPatch{…}` give. `kind` is the name as written. */
export class Struct extends Boxed {
  constructor(
    readonly kind: string,
    readonly fields: Fields,
  ) {
    super();
  }
}

/** Holds only the doubles that would be taken for ints. Make one with `double`. */
export const WHOLE_DOUBLE = new OpaqueType<number>('double', { toJson: (value) => value });
export const UINT = new OpaqueType<bigint>('uint', { toJson: (value) => int(value) });
export const BYTES = new OpaqueType<Buffer>('bytes', {
  equals: (left, right) => left.equals(right),
  toJson: (value) => value.toString('base64'),
});
export const TYPE = new OpaqueType<string>('type');

export type Double = number | Opaque<number>;

export function double(value: number): Double {
  return Number.isSafeInteger(value) ? WHOLE_DOUBLE.of(value) : value;
}

export function numberOf(value: Double): number {
  return typeof value === 'number' ? value : value.value;
}

export function int(value: bigint): Int {
  if (BigInt.asIntN(64, value) !== value) fail('integer overflow');
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function uint(value: bigint): Opaque<bigint> {
  return BigInt.asUintN(64, value) === value ? UINT.of(value) : fail('unsigned integer overflow');
}

/** The magnitude of an int, uint or double. */
export function numeric(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return WHOLE_DOUBLE.holds(value) || UINT.holds(value) ? value.value : undefined;
}

export const isList = Array.isArray as (value: unknown) => value is List;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !isList(value) && !(value instanceof Boxed);
}

/** The name of a value's CEL type. */
export function kindOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'bigint':
      return 'int';
    case 'number':
      return Number.isSafeInteger(value) ? 'int' : 'double';
    default:
      if (value === null) return 'null_type';
      if (isList(value)) return 'list';
      return value instanceof Boxed ? value.kind : 'map';
  }
}
