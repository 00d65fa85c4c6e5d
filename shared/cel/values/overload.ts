import type { MapValue } from './maps.ts';
import type { Run } from './run.ts';
import type { Double, Int, List, Opaque, OpaqueType, Optional, Value } from './value.ts';

/**
 * `dyn`, `bool`, `int`, `double`, `string`, `list(string)`, `map(string, dyn)`, `optional_type(T)`
 * and so on, or an `OpaqueType`. A single capital stands for any one type. At run time only the
 * outermost type of an argument is checked.
 */
export type TypeName = string | Pick<OpaqueType<unknown>, 'name'>;

interface Scalars {
  bool: boolean;
  int: Int;
  double: Double;
  string: string;
}

type Argument<Name> = Name extends { of(value: never): Opaque<infer T> }
  ? Opaque<T>
  : Name extends keyof Scalars
    ? Scalars[Name]
    : Name extends `list(${string}`
      ? List
      : Name extends `map(${string}`
        ? MapValue
        : Name extends `optional_type(${string}`
          ? Optional
          : Value;

type Arguments<Names> = { -readonly [At in keyof Names]: Argument<Names[At]> };

export interface Overload {
  readonly name: string;
  /** Whether the first parameter is written before the dot. */
  readonly isMethod: boolean;
  readonly params: readonly string[];
  readonly result: string;
  call(args: Value[], run: Run): Value;
  /** Is given the arguments that are literals, at compile time, and throws to refuse them. */
  vet?(literals: readonly (Value | undefined)[]): void;
}

export type Library = readonly Overload[];

const nameOf = (type: TypeName) => (typeof type === 'string' ? type : type.name);

const declaring =
  (isMethod: boolean) =>
  <const Params extends readonly TypeName[]>(
    name: string,
    params: Params,
    result: TypeName,
    call: (args: Arguments<Params>, run: Run) => Value,
  ): Overload => ({
    name,
    isMethod,
    params: params.map(nameOf),
    result: nameOf(result),
    call: call as Overload['call'],
  });

/**
 * A global function, whose name may have a namespace. A call is charged for the length of its
 * string arguments; any other work that grows is the function's to `run.charge`.
 * @example func('time.now', [], TIMESTAMP, () => timestamp(BigInt(Date.now()) * 1_000_000n))
 */
export const func = declaring(false);

/**
 * The same for a method, whose first parameter is its receiver.
 * @example method('shout', ['string'], 'string', ([text]) => text.toUpperCase())
 */
export const method = declaring(true);
