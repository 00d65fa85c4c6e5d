// The keywords of an OpenAPI schema that are about one value, and not about what it holds.
import { RE2JS } from 're2js';
import { stringifyJson } from '../../../shared/json/codec.ts';
import { isRecord, jsonEqual, ownValue } from '../../../shared/json/values.ts';

const isInteger = (value: unknown) => typeof value === 'bigint' || Number.isInteger(value);

const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === 'string',
  boolean: (value) => typeof value === 'boolean',
  integer: isInteger,
  number: (value) => typeof value === 'number' || isInteger(value),
  array: Array.isArray,
  object: isRecord,
};

export function faultOf(value: unknown, schema: Record<string, unknown>): string | undefined {
  const fault = typeFault(value, schema) ?? boundFault(value, schema) ?? textFault(value, schema);
  return fault && (typeof value === 'object' ? fault : `${fault} (found ${stringifyJson(value)})`);
}

function typeFault(value: unknown, schema: Record<string, unknown>): string | undefined {
  const types = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : [`${schema.type}`];
  if (types.every((type) => ownValue(TYPES, type)?.(value) === false)) {
    return `must be of type ${types.join(' or ')}`;
  }
  const { enum: allowed } = schema;
  return Array.isArray(allowed) && !allowed.some((one) => jsonEqual(one, value))
    ? `must be one of ${allowed.map((one) => stringifyJson(one)).join(', ')}`
    : undefined;
}

/** How much there is of a value, the keywords that bound it, and the unit. */
function measure(value: unknown): [number, string, string, string] | undefined {
  if (typeof value === 'string')
    return [[...value].length, 'minLength', 'maxLength', ' characters'];
  if (Array.isArray(value)) return [value.length, 'minItems', 'maxItems', ' items'];
  if (isRecord(value))
    return [Object.keys(value).length, 'minProperties', 'maxProperties', ' keys'];
  return TYPES.number?.(value) ? [Number(value), 'minimum', 'maximum', ''] : undefined;
}

function boundFault(value: unknown, schema: Record<string, unknown>): string | undefined {
  const measured = measure(value);
  if (!measured) return undefined;
  const [size, lower, upper, unit] = measured;
  const [least, most] = [Number(schema[lower] ?? -Infinity), Number(schema[upper] ?? Infinity)];
  const must = unit ? 'must have' : 'must be';
  if (schema.exclusiveMinimum && size <= least) return `${must} more than ${least}${unit}`;
  if (schema.exclusiveMaximum && size >= most) return `${must} less than ${most}${unit}`;
  if (size < least) return `${must} at least ${least}${unit}`;
  return size > most ? `${must} at most ${most}${unit}` : undefined;
}

function textFault(value: unknown, { pattern }: Record<string, unknown>): string | undefined {
  if (typeof value !== 'string' || typeof pattern !== 'string') return undefined;
  try {
    return RE2JS.compile(pattern).matcher(value).find() ? undefined : `must match ${pattern}`;
  } catch {
    return `cannot be checked, because the template's pattern ${pattern} is not valid`;
  }
}
