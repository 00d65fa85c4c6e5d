import * as z from 'zod/mini';
import { withoutNulls } from '../../../shared/json/without-nulls.ts';
import type { Violation } from '../../../shared/policy/decision.ts';
import { memberOf } from '../../../shared/policy/field-path.ts';
import { type Spec, specSchema } from './template-config.ts';

/** Does what the API server does by the CRD, for a config that has not been through one. */
export function readSpec(written: unknown): { spec?: Spec; mistakes: Violation[] } {
  const stated = withoutNulls(written, ['extraContext']);
  const { data, error } = z.safeParse(specSchema, stated);
  if (data) return { spec: data, mistakes: [...unknownKeys(stated, data), ...noStore(data)] };
  const mistakes = error.issues.map((issue) => {
    const field = z.core.toDotPath(['spec', ...issue.path]);
    if (issue.code === 'invalid_value') {
      return { field, message: `must be one of ${issue.values.join(', ')}` };
    }
    const type = issue.code === 'invalid_type' ? issue.expected : 'string or number';
    return { field, message: `must be given, as ${type === 'record' ? 'object' : type}` };
  });
  return { mistakes };
}

/** Those that the schema has dropped. kubectl would refuse each. */
function unknownKeys(stated: unknown, kept: unknown, path: PropertyKey[] = ['spec']): Violation[] {
  if (typeof stated !== 'object' || stated === null || stated === kept) return [];
  return Object.entries(stated).flatMap(([key, member]) => {
    const [below, known] = [
      [...path, Array.isArray(stated) ? Number(key) : key],
      memberOf(kept, key),
    ];
    if (known !== undefined || member === undefined) return unknownKeys(member, known, below);
    return {
      field: z.core.toDotPath(below),
      message: 'is not a known field; correct or remove it',
    };
  });
}

function noStore({ watchedResources }: Spec): Violation[] {
  const violation = { field: 'spec.watchedResources', message: 'is empty; add a store' };
  return Object.keys(watchedResources).length === 0 ? [violation] : [];
}
