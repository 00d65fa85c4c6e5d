import { ownValue } from '../../json/values.ts';
import { fail } from '../values/errors.ts';
import { isMap, valueAt } from '../values/maps.ts';
import type { Run } from '../values/run.ts';
import {
  isFields,
  isList,
  kindOf,
  NONE,
  numeric,
  Opaque,
  Optional,
  Struct,
  type Value,
} from '../values/value.ts';

const KINDS_OF_INDEX = ['int', 'uint', 'double', 'bool'];

/** `undefined` if it has no such member, or is of a type that has none. */
function memberOf(holder: Value, key: Value, run: Run): Value | undefined {
  if (typeof key === 'string') {
    if (holder instanceof Opaque) return holder.type.traits.field?.(holder.value, key, run);
    if (isFields(holder)) return ownValue(holder, key);
  } else if (!KINDS_OF_INDEX.includes(kindOf(key))) {
    fail(`invalid qualifier type: ${kindOf(key)}`);
  }
  if (isList(holder)) return holder[indexFrom(key)];
  if (isMap(holder)) return valueAt(holder, key);
  return holder instanceof Struct ? valueAt(holder.fields, key) : undefined;
}

function indexFrom(key: Value): number {
  const index = numeric(key) ?? fail(`unsupported index type '${kindOf(key)}' in list`);
  return Number.isInteger(Number(index))
    ? Number(index)
    : fail(`unsupported index value ${index} in list`);
}

/** `a.b` and `a[b]`. After one optional step, every later one is optional too. */
export function select(holder: Value, key: Value, run: Run): Value {
  if (holder instanceof Optional) return selectIfPresent(holder, key, run);
  const member = memberOf(holder, key, run);
  if (member !== undefined) return member;
  return fail(`${isList(holder) ? 'index out of bounds' : 'no such key'}: ${numeric(key) ?? key}`);
}

/** `a.?b` and `a[?b]`. */
export function selectIfPresent(holder: Value, key: Value, run: Run): Optional {
  const inner = holder instanceof Optional ? holder.value : holder;
  const member = inner === undefined ? undefined : memberOf(inner, key, run);
  return member === undefined ? NONE : new Optional(member);
}

export function isPresent(holder: Value, key: Value, run: Run): boolean {
  const inner = holder instanceof Optional ? holder.value : holder;
  return inner !== undefined && memberOf(inner, key, run) !== undefined;
}
