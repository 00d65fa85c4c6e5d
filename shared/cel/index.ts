/**
 * CEL as kube-apiserver 1.34 has it.
 *
 * @example
 * const cel = createEnvironment({ variables: ['object', 'namespaceObject', 'authorizer'] });
 * const program = cel.compile('object.spec.?replicas.orValue(1) < 5', { result: 'bool' });
 *
 * const run = new Run(); // One for each policy and request.
 * const bindings = {
 *   object,
 *   namespaceObject: lazy((run) => run.lookup('namespace', () => cluster.get(Namespace, { name }))),
 *   authorizer: authorizerFor(cluster, request),
 * };
 * const passes = await run.settle(() => program.evaluate(bindings, run) === true);
 *
 * @bufbuild/cel 0.6 cannot serve as the base. Its generated parser has no `.?`, `[?` or `{?`. Its
 * values are a closed set, with no optional or opaque type, and it copies an object into a `Map` at
 * each access. Its evaluator has no hook for a budget, and turns whatever is thrown into a CEL
 * error that `||` absorbs. Its functions work only on those values, and word errors differently.
 */
export type { Call, References } from './compiler/references.ts';
export {
  type CompileOptions,
  createEnvironment,
  type Environment,
  type EnvironmentOptions,
  type Program,
} from './environment.ts';
export { authorizerFor } from './libraries/authorizer.ts';
export { EXTENSIONS } from './libraries/extensions.ts';
export { equal } from './values/compare.ts';
export { CompileError, EvaluationError, fail, LimitExceeded } from './values/errors.ts';
export { type Bindings, lazy } from './values/lazy.ts';
export { func, type Library, method, type Overload } from './values/overload.ts';
export { EXPRESSION_BUDGET, MATCH_CONDITIONS_BUDGET, POLICY_BUDGET, Run } from './values/run.ts';
export { DURATION, duration, TIMESTAMP, timestamp } from './values/time.ts';
export { toJson } from './values/to-json.ts';
export {
  BYTES,
  double,
  kindOf,
  NONE,
  Opaque,
  OpaqueType,
  Optional,
  Struct,
  type Value,
} from './values/value.ts';
export { type Variable, withVariables } from './variables.ts';
