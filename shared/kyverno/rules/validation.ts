import type { Extensions } from '../model/extensions.ts';
import type { LoadedPolicy, Rule } from '../model/policy.ts';
import { type Outcome, RuleError } from '../model/result.ts';
import { compileCheck } from '../validate/check.ts';
import { judgePodSecurity } from '../validate/pod-security.ts';
import { compileMessage } from '../variables/substitute.ts';
import type { Admitted } from './gate.ts';

export type Body = (admitted: Admitted) => Outcome;

const DELETED: Outcome = { status: 'skip', message: 'the object is being deleted' };

export function compileValidation(policy: LoadedPolicy, rule: Rule, extensions: Extensions): Body {
  const { name, validate = {} } = rule;
  if (validate.cel) {
    if (!extensions.cel) throw new RuleError('CEL is not available');
    const judge = extensions.cel.validation(rule, policy);
    return ({ scope }) => judge(scope.review);
  }
  const { podSecurity, message } = validate;
  if (podSecurity) {
    return unlessDeleted(({ scope: { review }, exceptions }) => {
      const found = judgePodSecurity(podSecurity, review.object, name);
      if (found.status === 'pass' || exceptions.length === 0) return found;
      const exclude = [podSecurity.exclude, ...exceptions.map((each) => each.podSecurity)].flatMap(
        (list) => list ?? [],
      );
      const left = judgePodSecurity({ ...podSecurity, exclude }, review.object, name);
      const names = exceptions.map((each) => each.name).join(', ');
      return left.status === 'pass'
        ? { status: 'skip', message: `rule is skipped due to policy exception ${names}` }
        : left;
    });
  }
  const check = compileCheck(validate, {
    rule: name,
    message: compileMessage(message),
    extensions,
    depth: 0,
  });
  const body: Body = ({ scope }) => check(scope, scope.review.object);
  return validate.deny || validate.foreach ? body : unlessDeleted(body);
}

function unlessDeleted(body: Body): Body {
  return (admitted) =>
    admitted.scope.review.request.operation === 'DELETE' ? DELETED : body(admitted);
}
