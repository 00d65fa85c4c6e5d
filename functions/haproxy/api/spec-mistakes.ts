import * as z from 'zod/mini';
import { isRecord } from '../../../shared/json/values.ts';
import type { Violation } from '../../../shared/policy/decision.ts';
import { type Spec, specSchema } from './template-config.ts';

/** Does what the API server does by the CRD, for a config that has not been through one. */
export function readSpec(written: unknown): { spec?: Spec; mistakes: Violation[] } {
  const { data, error } = z.safeParse(specSchema, withoutNulls(written));
  if (data) return { spec: data, mistakes: [] };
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

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, member]) => member !== null);
  // The server keeps what is inside a free-form field as it is.
  return Object.fromEntries(
    entries.map(([key, member]) => [key, key === 'extraContext' ? member : withoutNulls(member)]),
  );
}
