// What validations and mutations have in common: their variables, and their match conditions.
import {
  authorizerFor,
  type Bindings,
  EvaluationError,
  lazy,
  MATCH_CONDITIONS_BUDGET,
  type Program,
  Run,
  withVariables,
} from '../cel/index.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { copyJson } from '../json/values.ts';
import { isSameKind, type KubernetesObject } from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { MutateContext } from '../policy/context.ts';
import { type Eventual, isThenable } from '../policy/eventual.ts';
import { type CompiledPolicy, reads } from './compile.ts';

/** A validator's or a mutator's context is one. */
export type Subject = Pick<
  MutateContext<KubernetesObject, unknown>,
  'object' | 'oldObject' | 'request' | 'cluster'
>;

/** `error` is worded as the API server words it. */
export type Outcome<T> = { readonly value: T } | { readonly error: string };

/** `extra` gives `params` and a dialect's variables, and may replace any other. */
export function bindingsFor(policy: CompiledPolicy, subject: Subject, extra?: Bindings): Bindings {
  const { object, oldObject, request, cluster } = subject;
  const bindings = {
    object: request.operation === 'DELETE' ? null : object,
    oldObject,
    params: null,
    request: lazy(() => {
      // A copy reads each field, and a read marks the verdict as depending on the requester.
      const userInfo = reads(policy, 'request', 'userInfo') ? request.userInfo : undefined;
      return copyJson({ uid: '', object: null, oldObject: null, ...request, userInfo });
    }),
    namespaceObject: lazy((run) => {
      const name = isSameKind(request.kind, Namespace) ? undefined : request.namespace;
      return name ? run.lookup('namespace', () => namespaceNamed(name, subject)) : null;
    }),
    authorizer: lazy(() => authorizerFor(cluster, request)),
  };
  return Object.assign(bindings, extra);
}

async function namespaceNamed(name: string, { cluster }: Subject) {
  const found = await cluster.get(Namespace, { name });
  if (!found) throw new Unavailable(`there is no namespace ${JSON.stringify(name)}`);
  return found;
}

/** Evaluates a program through `use`, and turns an error of CEL into an outcome. */
export function attempt<T>(program: Program, run: Run, use: () => T): Eventual<Outcome<T>> {
  try {
    const value = run.settle(use);
    if (!isThenable(value)) return { value };
    return value.then(
      (settled) => ({ value: settled }),
      (error) => failureOf(program, run, error),
    );
  } catch (error) {
    return failureOf(program, run, error);
  }
}

function failureOf({ expression }: Program, run: Run, error: unknown): { error: string } {
  if (!(error instanceof EvaluationError)) throw error;
  if (run.remaining < 0) return { error: error.message };
  return { error: `expression '${expression}' resulted in error: ${error.message}` };
}

export function holds(program: Program, bindings: Bindings, run: Run): Eventual<Outcome<boolean>> {
  return attempt(program, run, () => {
    const value = program.evaluate(bindings, run);
    if (typeof value !== 'boolean') throw new EvaluationError('it must evaluate to bool');
    return value;
  });
}

/** A condition that is false outweighs another's error. */
export async function meetsConditions(
  policy: CompiledPolicy,
  given: Bindings,
): Promise<Outcome<boolean>> {
  if (policy.matchConditions.length === 0) return { value: true };
  const bindings = policy.dialect.asApiServer
    ? { ...given, namespaceObject: null }
    : withVariables(given, policy.variables);
  const run = new Run(MATCH_CONDITIONS_BUDGET);
  const errors = new Set<string>();
  for (const program of policy.matchConditions) {
    const outcome = await holds(program, bindings, run);
    if ('error' in outcome) errors.add(outcome.error);
    else if (!outcome.value) return outcome;
    if (run.remaining < 0) break;
  }
  const [first, second] = errors;
  if (first === undefined) return { value: true };
  return { error: second === undefined ? first : `[${[...errors].join(', ')}]` };
}
