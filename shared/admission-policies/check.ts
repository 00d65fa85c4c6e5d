// What must be known of a policy's expressions at load.
import { accessReviews, type Permission } from '../cluster/permissions.ts';
import { Namespace } from '../kubernetes/resources.ts';
import { compilePolicy, type Dialect, type ExpressionProblem, reads } from './compile.ts';
import type { Expressions } from './expressions.ts';

/** One for each expression that does not compile, and for each variable that repeats a name. */
export function problemsOf(source: Expressions, dialect?: Dialect): ExpressionProblem[] {
  const problems: ExpressionProblem[] = [];
  compilePolicy(source, dialect, (problem) => problems.push(problem));
  const names = new Set<string>();
  source.variables?.forEach(({ name }, at) => {
    const message = `${name} is already the name of a variable`;
    if (names.has(name)) problems.push({ path: ['variables', at, 'name'], message });
    names.add(name);
  });
  return problems;
}

/** What to declare in `access`, for `namespaceObject` and `authorizer`. */
export function accessOf(source: Expressions, dialect?: Dialect): Permission[] {
  const policy = compilePolicy(source, dialect, () => {});
  return [
    ...(reads(policy, 'namespaceObject') ? [{ resource: Namespace, verbs: ['get' as const] }] : []),
    ...(reads(policy, 'authorizer') ? [accessReviews] : []),
  ];
}
