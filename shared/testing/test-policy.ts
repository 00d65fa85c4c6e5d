import * as z from 'zod/mini';
import { copyJson } from '../json/values.ts';
import { apiVersionOf, isSameKind, type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import { runWithForecast } from '../pods/forecast.ts';
import { type BoundPolicy, bindPolicy, type Mode, type PolicySettings } from '../policy/bind.ts';
import { type Decision, describeViolation, shownWarnings } from '../policy/decision.ts';
import type { Policy } from '../policy/define.ts';
import { type RequestOptions, requestFor } from '../review/request-for.ts';
import { meetsConditions } from '../simulator/conditions.ts';
import { checkMutator, type MutatorCheck } from './mutator-checks.ts';
import { type ClusterStandIns, readerOf } from './stand-ins.ts';

/** What `gatehouse.yaml` would say about the policy, and what stands in for its surroundings. */
export interface TestOptions<Params> extends PolicySettings {
  readonly params?: Params;
  readonly mode?: Mode;
  /** Stand-ins for the reads that the policy makes. `clusterOf` makes them from objects. */
  readonly cluster?: ClusterStandIns;
  /** Return the decision of the failure policy when the policy fails, in place of throwing. */
  readonly allowFailure?: boolean;
  /** Checks that a mutator is to be spared. */
  readonly skipChecks?: readonly MutatorCheck[];
}

/** The policy's decision, with what a test most often asserts. */
export interface TestResult<T> extends Decision {
  /** The object as the API server would go on with it. */
  readonly object: T;
  /** Each violation as `field: message`. */
  readonly messages: string[];
}

type Sample<T> = T extends (infer Item)[]
  ? Sample<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Sample<T[Key]> }
    : T;
type Request = Pick<RequestOptions, 'user' | 'name' | 'namespace' | 'subResource'>;

/** `apiVersion` and `kind` may be left out of objects of the first kind in the policy's `on`. */
export interface PolicyTester<T> {
  create(object: Sample<T>, request?: Request): Promise<TestResult<T>>;
  update(oldObject: Sample<T>, object: Sample<T>, request?: Request): Promise<TestResult<T>>;
  delete(object: Sample<T>, request?: Request): Promise<TestResult<T>>;
  /** An exec, attach or port-forward with these options. The request's `name` is the Pod's. */
  connect(options: Sample<T>, request?: Request): Promise<TestResult<T>>;
}

const PLACE = { deployment: 'test', function: 'policy', cluster: 'default' };

/**
 * Runs a policy exactly as its webhook would, under any test runner. A mutator is also checked
 * for a second pass that changes nothing, unknown fields that survive, and immutable fields.
 * @example
 * const policy = testPolicy(podNaming, { params: { pattern: 'kuku' } });
 * const result = await policy.create({ metadata: { name: 'web-1' } });
 * expect(result.allowed).toBe(false);
 */
export function testPolicy<T extends KubernetesObject, S extends z.core.$ZodType>(
  policy: Policy<T, S>,
  options: TestOptions<z.input<S>> = {},
): PolicyTester<T> {
  z.config(z.locales.en());
  const bound = bindPolicy(policy, { sendSecrets: true, ...options });

  const decide = async (object: KubernetesObject, details: RequestOptions) =>
    runWithForecast(bound, requestFor(object, { ...details, resources: bound.targets }), {
      place: PLACE,
      mode: options.mode,
      connect: () => readerOf(options.cluster),
      meetsConditions,
    });

  async function run(sample: unknown, given: RequestOptions): Promise<TestResult<T>> {
    const object = complete(bound, sample, given);
    const details = { subResource: subresourceOf(bound, object, given), ...given };
    const decision = await decide(object, details);
    // Otherwise a crash would pass for the denial that the test expects.
    if (decision.failure && !options.allowFailure) throw new Error(decision.failure.detail);
    if (
      policy.type === 'mutator' &&
      decision.verdict === 'allow' &&
      details.operation !== 'DELETE' &&
      details.operation !== 'CONNECT'
    ) {
      await checkMutator({ object, details, decision, run: decide }, options.skipChecks);
    }
    const messages = decision.violations.map(describeViolation);
    const warnings = shownWarnings(PLACE.function, decision);
    return { ...decision, warnings, object: (decision.mutated ?? object) as T, messages };
  }

  return {
    create: (object, request) => run(object, { ...request }),
    update: (oldObject, object, request) =>
      run(object, {
        ...request,
        operation: 'UPDATE',
        oldObject: complete(bound, oldObject, request),
      }),
    delete: (object, request) => run(object, { ...request, operation: 'DELETE' }),
    connect: (object, request) => run(object, { ...request, operation: 'CONNECT' }),
  };
}

function complete(
  { targets }: BoundPolicy,
  sample: unknown,
  { operation, subResource }: RequestOptions = {},
): KubernetesObject {
  const object = copyJson(sample as Partial<KubernetesObject>);
  const fitting = targets.filter(({ subresource, operations }) =>
    subResource
      ? subresource === subResource
      : operations.includes('CONNECT') === (operation === 'CONNECT'),
  );
  const kinds = [...fitting, ...targets]
    .map((target) => target.sends ?? target)
    .filter(({ kind }) => kind !== '*');
  const known = kinds.find(({ kind }) => kind === (object.kind ?? kind));
  const { kind = known?.kind, apiVersion = known && apiVersionOf(known), metadata = {} } = object;
  if (!kind || !apiVersion) throw new Error('give this object an apiVersion and a kind');
  return { ...object, apiVersion, kind, metadata };
}

/** Where the policy gets such a request only through a subresource, a test need not name that. */
function subresourceOf(
  { targets }: BoundPolicy,
  object: KubernetesObject,
  { operation = 'CREATE' }: RequestOptions,
): string | undefined {
  const sending = targets.filter((target) => isSameKind(target.sends ?? target, kindOf(object)));
  const fitting = sending.filter(({ operations }) => operations.includes(operation));
  const isOnlyWay = operation === 'CONNECT' || sending.every(({ subresource }) => subresource);
  return isOnlyWay ? (fitting[0] ?? sending[0])?.subresource : undefined;
}
