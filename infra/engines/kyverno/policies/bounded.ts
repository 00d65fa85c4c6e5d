import { groupsOf } from '../../../../shared/kyverno/conditions/conditions.ts';
import { type LoadedPolicy, type Rule, usesCel } from '../../../../shared/kyverno/model/policy.ts';
import type { Check } from '../../../../shared/kyverno/model/rule-bodies.ts';
import { hasVariables } from '../../../../shared/kyverno/variables/substitute.ts';
import { isVariable, parseTemplate } from '../../../../shared/kyverno/variables/template.ts';
import { textsIn } from './expressions.ts';

type Conditions = Rule['preconditions'];

/** A call, but for those that walk their argument once, a way back to the root, or a variable. */
const OPEN_ENDED = /\b(?!(?:keys|length|values|to_upper|to_lower)\b)\w+\s*\(|\$|\{\{/;
const OF_THE_WHOLE_OBJECT = /\b(request|images)\b|^-?\s*[@*]/;

/** Whether the work of the validations grows only as the object does. In doubt it does not. */
export function isBounded(policy: LoadedPolicy): boolean {
  return (
    !usesCel(policy) &&
    policy.exceptions.every(({ conditions }) => areBounded(conditions)) &&
    policy.rules.every(
      ({ context, preconditions, imageExtractors, validate }) =>
        !!validate &&
        !imageExtractors &&
        !context?.length &&
        isSimple(validate.message) &&
        areBounded(preconditions) &&
        isBoundedCheck(validate) &&
        (validate.foreach ?? []).every(
          ({ list, ...turn }) =>
            !OPEN_ENDED.test(list) &&
            !turn.foreach &&
            !turn.context?.length &&
            !expressionsIn(turn).some((one) => OF_THE_WHOLE_OBJECT.test(one)) &&
            turn.elementScope !== false &&
            areBounded(turn.preconditions) &&
            isBoundedCheck(turn),
        ),
    )
  );
}

function isBoundedCheck({ pattern, anyPattern, deny }: Check): boolean {
  return !hasVariables([pattern, anyPattern]) && areBounded(deny?.conditions);
}

/** A side that comes from the object may be a list of wildcards, so the other must not. */
function areBounded(conditions: Conditions): boolean {
  const { any = [], all = [] } = groupsOf(conditions);
  return [...any, ...all].every(
    (condition) =>
      !(hasVariables(condition.key) && hasVariables(condition.value)) && isSimple(condition),
  );
}

function isSimple(value: unknown): boolean {
  return !expressionsIn(value).some((one) => OPEN_ENDED.test(one));
}

/** A variable within one shows as its opening braces. */
function expressionsIn(value: unknown): string[] {
  return textsIn(value)
    .flatMap(parseTemplate)
    .filter(isVariable)
    .map(({ parts }) => parts.map((part) => (isVariable(part) ? '{{' : part)).join(''));
}
