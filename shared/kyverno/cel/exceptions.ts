import { meetsConditions, type Subject } from '../../admission-policies/evaluate.ts';
import { kyvernoBindings, type Outside } from './bindings.ts';
import { compiledException } from './compiled.ts';
import { type CelPolicy, type CelResult, errorResult } from './policy.ts';

/** The variable `exceptions`. */
export interface Allowances {
  readonly allowedImages: string[];
  readonly allowedValues: string[];
}

/** A result, if an exception settles the request. Exceptions see a controller and not its template. */
export async function applyExceptions(
  policy: CelPolicy,
  subject: Subject,
  outside: Outside,
): Promise<CelResult | Allowances> {
  const allowances: Allowances = { allowedImages: [], allowedValues: [] };
  for (const exception of policy.exceptions) {
    const { name, images, allowedValues, expiresAt, reportResult } = exception;
    if (expiresAt !== undefined && Date.parse(expiresAt) <= Date.now()) continue;
    const compiled = compiledException(exception);
    const match = await meetsConditions(
      compiled,
      kyvernoBindings(policy, compiled, subject, outside),
    );
    // An ignored error must not spare the object from the policy, as if the exception applied.
    if ('error' in match && policy.ignoresErrors) continue;
    if ('error' in match) return errorResult(`PolicyException ${name}: ${match.error}`);
    if (!match.value) continue;
    if (images.length + allowedValues.length === 0) {
      return {
        status: reportResult,
        message: `the PolicyException ${name} applies`,
        excepted: true,
      };
    }
    allowances.allowedImages.push(...images);
    allowances.allowedValues.push(...allowedValues);
  }
  return allowances;
}
