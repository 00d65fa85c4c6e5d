// `preconditions`, and the `conditions` of a `deny` or an exception.
import { RuleError } from '../model/result.ts';
import type { Condition, Conditions } from '../model/rule-bodies.ts';
import type { Scope } from '../variables/scope.ts';
import { compileMessage, compileValue } from '../variables/substitute.ts';
import { operatorNamed } from './operators.ts';

/** Adds to `messages` those of the conditions that made it hold. */
export type Holds = (scope: Scope, messages?: string[]) => boolean;

export function groupsOf(conditions: Conditions = []) {
  return Array.isArray(conditions) ? { all: conditions } : conditions;
}

/** No conditions at all hold. Evaluation stops as soon as the answer is known. */
export function compileConditions(conditions: Conditions | undefined): Holds {
  const groups = groupsOf(conditions);
  const any = groups.any?.map(compileCondition);
  const all = groups.all?.map(compileCondition) ?? [];
  if (!any && all.length === 0) return () => true;
  return (scope, messages) =>
    (!any || any.some((holds) => holds(scope, messages))) &&
    all.every((holds) => holds(scope, messages));
}

function compileCondition(condition: Condition): Holds {
  const [key, value] = [compileValue(condition.key), compileValue(condition.value)];
  const message = condition.message ? compileMessage(condition.message) : undefined;
  const operator = operatorNamed(condition.operator);
  if (!operator) throw new RuleError(`${condition.operator} is not an operator`);
  return (scope, messages) => {
    const holds = operator(key(scope), value(scope));
    if (holds && message) messages?.push(message(scope));
    return holds;
  };
}
