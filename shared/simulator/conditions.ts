import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import {
  type Bindings,
  CompileError,
  createEnvironment,
  EvaluationError,
  fail,
  lazy,
  MATCH_CONDITIONS_BUDGET,
  type Program,
  Run,
} from '../cel/index.ts';
import { allOf, type Match } from '../policy/conditions.ts';
import type { AdmissionRequest } from '../review/request.ts';

// A webhook's conditions may name `namespaceObject`, but the API server leaves it null.
const cel = createEnvironment({
  variables: ['object', 'oldObject', 'request', 'namespaceObject', 'authorizer'],
});
const authorizer = lazy(() => fail('only an API server has `authorizer`'));
const programs = new WeakMap<MatchCondition, Program>();

/** Throws a `CompileError` if no API server would take it in a webhook. */
export function compileCondition(expression: string): Program {
  return cel.compile(expression, { result: 'bool' });
}

/** An error is "unknown": it may come from something that only an API server has, like `authorizer`. */
export function meetsConditions(
  conditions: readonly MatchCondition[],
  { object, oldObject, ...request }: AdmissionRequest,
): Match {
  if (conditions.length === 0) return true;
  const bindings = { object, oldObject, request, authorizer };
  const run = new Run(MATCH_CONDITIONS_BUDGET);
  return allOf(conditions.map((condition) => meets(condition, bindings, run)));
}

function meets(condition: MatchCondition, bindings: Bindings, run: Run): Match {
  try {
    const program = programs.get(condition) ?? compileCondition(condition.expression);
    programs.set(condition, program);
    const result = program.evaluate(bindings, run);
    return typeof result === 'boolean' ? result : fail('it gives no boolean');
  } catch (error) {
    if (!(error instanceof EvaluationError || error instanceof CompileError)) throw error;
    const [cause] = error.message.split('\n');
    return { unknown: `the match condition ${condition.name} cannot be evaluated here: ${cause}` };
  }
}
