import { type Bindings, Run, withVariables } from '../cel/index.ts';
import { ownValue } from '../json/values.ts';
import { after, type Eventual, isThenable } from '../policy/eventual.ts';
import type { StatusCode } from '../review/status.ts';
import type { CompiledPolicy, CompiledValidation } from './compile.ts';
import {
  attempt,
  bindingsFor,
  holds,
  meetsConditions,
  type Outcome,
  type Subject,
} from './evaluate.ts';

export interface Finding {
  /** Of its validation. Absent for a match condition, an annotation or the budget. */
  readonly index?: number;
  readonly message: string;
  readonly code: StatusCode;
  /** An expression gave no answer, and the policy's `failurePolicy` is to decide. */
  readonly isError: boolean;
}

export interface Validated {
  /** False if a match condition is. */
  readonly matched: boolean;
  readonly findings: readonly Finding[];
  readonly annotations: Readonly<Record<string, string>>;
}

interface Result {
  readonly validation: CompiledValidation;
  readonly outcome: Outcome<boolean>;
}

const PASSED: Validated = { matched: true, findings: [], annotations: {} };
const UNMATCHED: Validated = { ...PASSED, matched: false };

const CODES: Record<string, StatusCode> = {
  Unauthorized: 401,
  Forbidden: 403,
  RequestEntityTooLarge: 413,
};
const INVALID = 422;
const LONGEST_MESSAGE_BYTES = 5 * 1024;
const LONGEST_ANNOTATION = 10 * 1024;

function errorOf(message: string, index?: number): Finding {
  return { index, message, code: INVALID, isError: true };
}

function unjudged(message: string): Validated {
  return { matched: true, findings: [errorOf(message)], annotations: {} };
}

/**
 * Runs the match conditions, then every validation and audit annotation. `extra` gives `params` and
 * a dialect's variables. It throws only if a read of the cluster does.
 */
export function runValidations(
  policy: CompiledPolicy,
  subject: Subject,
  extra?: Bindings,
): Eventual<Validated> {
  const given = bindingsFor(policy, subject, extra);
  if (policy.matchConditions.length === 0) return validate(policy, given);
  return meetsConditions(policy, given).then((match) => {
    if ('error' in match) return unjudged(match.error);
    return match.value ? validate(policy, given) : UNMATCHED;
  });
}

function validate(policy: CompiledPolicy, given: Bindings): Eventual<Validated> {
  const bindings = withVariables(given, policy.variables);
  const run = new Run();
  const results: Result[] = [];
  const goOn = (): Eventual<Validated> => {
    for (;;) {
      const last = results.at(-1)?.outcome;
      if (last && 'error' in last && run.remaining < 0) return unjudged(last.error);
      const validation = policy.validations[results.length];
      if (!validation) break;
      const evaluated = holds(validation.program, bindings, run);
      const recorded = after(evaluated, (outcome) => results.push({ validation, outcome }));
      if (isThenable(recorded)) return recorded.then(goOn);
    }
    const passes = results.every(({ outcome }) => 'value' in outcome && outcome.value);
    if (passes && policy.auditAnnotations.length === 0) return PASSED;
    return explain(policy, results, bindings, run);
  };
  return goOn();
}

/** Messages come last, so that what they spend cannot change a verdict. */
async function explain(
  policy: CompiledPolicy,
  results: readonly Result[],
  bindings: Bindings,
  run: Run,
): Promise<Validated> {
  const findings: Finding[] = [];
  for (const [index, { validation, outcome }] of results.entries()) {
    if ('error' in outcome) findings.push(errorOf(outcome.error, index));
    else if (!outcome.value) {
      const message = await messageOf(validation, bindings, run);
      const code = ownValue(CODES, validation.reason ?? '') ?? INVALID;
      findings.push({ index, message, code, isError: false });
    }
  }
  return { matched: true, findings, annotations: await annotate(policy, bindings, findings) };
}

async function messageOf(validation: CompiledValidation, bindings: Bindings, run: Run) {
  const { messageProgram: program, message, expression } = validation;
  const outcome = program && (await attempt(program, run, () => program.evaluate(bindings, run)));
  const value = outcome && 'value' in outcome ? outcome.value : undefined;
  const text = typeof value === 'string' ? value.trim() : '';
  const isUsable = !text.includes('\n') && Buffer.byteLength(text) <= LONGEST_MESSAGE_BYTES;
  return (isUsable && text) || message?.trim() || `failed expression: ${expression.trim()}`;
}

async function annotate(policy: CompiledPolicy, bindings: Bindings, findings: Finding[]) {
  const run = new Run();
  const annotations: [string, string][] = [];
  for (const { key, program } of policy.auditAnnotations) {
    const outcome = await attempt(program, run, () => program.evaluate(bindings, run));
    if ('error' in outcome) findings.push(errorOf(outcome.error));
    else if (typeof outcome.value === 'string') {
      annotations.push([key, outcome.value.trim().slice(0, LONGEST_ANNOTATION)]);
    } else if (outcome.value !== null) {
      findings.push(errorOf(`valueExpression '${program.expression}' must give a string or null`));
    }
  }
  return Object.fromEntries(annotations.filter(([, value]) => value !== ''));
}
