import { runValidations } from '../../admission-policies/validate.ts';
import type { Action, Matched } from './apply.ts';
import { KYVERNO_CEL } from './dialect.ts';
import { type CelResult, PASSED } from './policy.ts';

/** Kyverno stops at the first validation that does not hold, and later ones may rely on that. */
export async function validate({ compiled, subject, bindings }: Matched): Promise<CelResult> {
  let result = PASSED;
  for (const validation of compiled.validations) {
    const one = { ...compiled, validations: [validation], auditAnnotations: [] };
    const [finding] = (await runValidations(one, subject, bindings)).findings;
    if (!finding) continue;
    const { message, code, isError } = finding;
    result = { status: isError ? 'error' : 'fail', message, code };
    break;
  }
  if (compiled.auditAnnotations.length === 0) return result;
  // They only describe a result, so one that cannot be evaluated is left out.
  const { annotations } = await runValidations({ ...compiled, validations: [] }, subject, bindings);
  return { ...result, annotations };
}

export const VALIDATING: Action = { dialect: KYVERNO_CEL, run: validate };
