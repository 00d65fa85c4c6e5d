import type { Json } from '../../json/values.ts';
import { fail } from './errors.ts';
import { entriesOf, isMap } from './maps.ts';
import { Run } from './run.ts';
import { isList, kindOf, Opaque, Optional, Struct, type Value } from './value.ts';

/**
 * A copy that shares nothing with the bindings. A struct becomes an object, an optional its value
 * or null, bytes base64, and a time its text. What JSON cannot hold is an `EvaluationError`.
 */
export function toJson(value: Value, run = new Run()): Json {
  return run.metered(() => convert(value, run));
}

function convert(value: Value, run: Run): Json {
  run.charge(typeof value === 'string' ? 1 + value.length / 10 : 1);
  if (typeof value === 'number' && !Number.isFinite(value)) fail(`${value} is not JSON`);
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map((item) => convert(item, run));
  if (value instanceof Optional) return convert(value.value ?? null, run);
  if (value instanceof Struct) return convert(value.fields, run);
  if (value instanceof Opaque && value.type.traits.toJson) {
    return convert(value.type.traits.toJson(value.value) as Value, run);
  }
  if (!isMap(value)) return fail(`a value of type ${kindOf(value)} is not JSON`);
  return Object.fromEntries(
    entriesOf(value, run).map(([key, member]) => [
      typeof key === 'string'
        ? convert(key, run)
        : fail(`a key of type ${kindOf(key)} is not JSON`),
      convert(member, run),
    ]),
  );
}
