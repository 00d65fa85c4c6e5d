import { Environment } from '@marcbachmann/cel-js';
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import { isRecord } from '../json/values.ts';
import type { AdmissionRequest } from '../review/request.ts';

/** Yes, no, or why it cannot be told. */
export type Match = boolean | { readonly unknown: string };

type Program = (variables: Record<string, unknown>) => unknown;

const cel = new Environment({ enableOptionalTypes: true })
  .registerVariable('object', 'dyn')
  .registerVariable('oldObject', 'dyn')
  .registerVariable('request', 'dyn');
const programs = new WeakMap<MatchCondition, Program>();

/** One "no" decides, whatever the others are. */
export function allOf(matches: readonly Match[]): Match {
  return !matches.includes(false) && (matches.find((match) => match !== true) ?? true);
}

/** An error is "unknown": it may come from something that only an API server has, like `authorizer`. */
export function meetsConditions(
  conditions: readonly MatchCondition[],
  { object, oldObject, ...request }: AdmissionRequest,
): Match {
  if (conditions.length === 0) return true;
  const variables = { object: toCel(object), oldObject: toCel(oldObject), request: toCel(request) };
  return allOf(conditions.map((condition) => meets(condition, variables)));
}

function meets(condition: MatchCondition, variables: Record<string, unknown>): Match {
  try {
    const program = programs.get(condition) ?? cel.parse(condition.expression);
    programs.set(condition, program);
    const result = program(variables);
    if (typeof result !== 'boolean') throw new Error('it gives no boolean');
    return result;
  } catch (error) {
    const [cause] = (error as Error).message.split('\n');
    return { unknown: `the match condition ${condition.name} cannot be evaluated here: ${cause}` };
  }
}

/** CEL tells integers from doubles. */
function toCel(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  if (!isRecord(value)) return value ?? null;
  const present = Object.entries(value).filter(([, member]) => member !== undefined);
  return new Map(present.map(([key, member]) => [key, toCel(member)]));
}
