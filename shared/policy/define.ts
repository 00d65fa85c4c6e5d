import * as z from 'zod/mini';
import type { KubernetesObject, ObjectOf, Resource } from '../kubernetes/resource.ts';
import type { JobContext, JudgingJobContext, MutateContext, ValidateContext } from './context.ts';
import type { FromParams, JobDeclaration, PolicyDeclaration } from './declaration.ts';
import type { DeployedPolicy } from './deployed.ts';

type Schema = z.core.$ZodType;
type NoParams = z.ZodMiniObject<Record<never, never>>;

interface Described<S extends Schema> {
  /** One sentence, for generated docs and the Lambda console. */
  readonly description?: string;
  /** A zod schema for `params` in `gatehouse.yaml`. */
  readonly params?: S;
}

interface Defined<S extends Schema, Declaration> extends Described<S> {
  readonly params: S;
  /** The declaration, with every field worked out for these params and the policies held. */
  declare(params: z.output<S>, policies?: readonly DeployedPolicy[]): Declaration;
}

/** A policy that allows or denies. `defineValidator` makes one. */
export interface Validator<T = KubernetesObject, S extends Schema = Schema>
  extends Defined<S, PolicyDeclaration> {
  readonly type: 'validator';
  validate(context: ValidateContext<T, z.output<S>>): void | Promise<void>;
}

/** A policy that edits. `defineMutator` makes one. */
export interface Mutator<T = KubernetesObject, S extends Schema = Schema>
  extends Defined<S, PolicyDeclaration> {
  readonly type: 'mutator';
  mutate(context: MutateContext<T, z.output<S>>): void | Promise<void>;
}

/** Work on a schedule. `defineJob` makes one. */
export interface ScheduledJob<S extends Schema = Schema> extends Defined<S, JobDeclaration> {
  readonly type: 'job';
  /** Which of the deployment's policies its function holds, for it to judge by. @default none */
  judgesBy?(policy: DeployedPolicy): boolean;
  run(context: JobContext<z.output<S>>): void | Promise<void>;
}

/**
 * Functions that one config entry turns on together. Each is named `<entry>-<member>`, and one with
 * an empty key as the entry is.
 */
export interface FunctionSet<S extends Schema = Schema> extends Described<S> {
  readonly type: 'set';
  readonly params: S;
  readonly members: Readonly<Record<string, Policy | ScheduledJob>>;
  /** Gives the members instead, where they follow from the params. One alone is named as the entry. */
  choose?(params: z.output<S>): Readonly<Record<string, Policy | ScheduledJob>>;
}

/** A validator or a mutator. */
export type Policy<T = KubernetesObject, S extends Schema = Schema> =
  Validator<T, S> | Mutator<T, S>;
export type Definition = Policy | ScheduledJob | FunctionSet;

type PolicyOptions<
  R extends Resource,
  S extends Schema,
  Without extends keyof PolicyDeclaration,
> = Described<S> &
  FromParams<Omit<PolicyDeclaration, 'on' | Without>, z.output<S>> & {
    /** Gives both the webhook's rules and the type of `object`. */
    readonly on: readonly R[] | ((params: z.output<S>) => readonly R[]);
  };

/**
 * A rule that allows or denies the requests for some kinds.
 * @example
 * export default defineValidator({
 *   on: [Pod],
 *   validate({ object, deny }) {
 *     if (object.spec?.hostNetwork) deny('spec.hostNetwork', 'is true; remove it');
 *   },
 * });
 */
export function defineValidator<R extends Resource, S extends Schema = NoParams>(
  options: PolicyOptions<R, S, 'reinvocationPolicy' | 'anyOf' | 'untilStable'> &
    Pick<Validator<ObjectOf<R>, S>, 'validate'>,
): Validator<ObjectOf<R>, S> {
  const { validate, ...declared } = options;
  return { type: 'validator', validate, ...define<S, PolicyDeclaration>(declared) };
}

/**
 * An edit to objects of some kinds, before they are stored.
 * @example
 * export default defineMutator({
 *   on: [Pod],
 *   mutate({ object }) {
 *     object.metadata.annotations = { 'example.com/owner': 'platform', ...object.metadata.annotations };
 *   },
 * });
 */
export function defineMutator<R extends Resource, S extends Schema = NoParams>(
  options: PolicyOptions<R, S, 'ratchet'> & Pick<Mutator<ObjectOf<R>, S>, 'mutate'>,
): Mutator<ObjectOf<R>, S> {
  const { mutate, ...declared } = options;
  return { type: 'mutator', mutate, ...define<S, PolicyDeclaration>(declared) };
}

/** Work that a controller would do in a loop. It runs on a schedule, once for each cluster. */
export function defineJob<S extends Schema = NoParams>(
  options: Described<S> & FromParams<JobDeclaration, z.output<S>> & Pick<ScheduledJob<S>, 'run'>,
): ScheduledJob<S> {
  const { run, ...declared } = options;
  return { type: 'job', run, ...define<S, JobDeclaration>(declared) };
}

/** A job whose function also holds policies. Its declaration may follow from them. */
export function defineJudgingJob<S extends Schema = NoParams>(
  options: Described<S> &
    FromParams<JobDeclaration, z.output<S>, [policies: readonly DeployedPolicy[]]> & {
      judgesBy(policy: DeployedPolicy): boolean;
      run(context: JudgingJobContext<z.output<S>>): Promise<void>;
    },
): ScheduledJob<S> {
  const { run, judgesBy, ...declared } = options;
  return { type: 'job', run, judgesBy, ...define<S, JobDeclaration>(declared) };
}

/** Several functions under one entry of the config. Every member receives the entry's params. */
export function defineSet<S extends Schema>(options: Omit<FunctionSet<S>, 'type'>): FunctionSet<S> {
  return { type: 'set', ...options };
}

function define<S extends Schema, Declaration>(options: Described<S>): Defined<S, Declaration> {
  const { description, params: schema, ...fields } = options;
  return {
    description,
    params: schema ?? (z.strictObject({}) as Schema as S),
    declare: (params, policies = []) =>
      Object.fromEntries(
        Object.entries(fields).map(([key, field]) => [
          key,
          typeof field === 'function' ? field(params, policies) : field,
        ]),
      ) as Declaration,
  };
}
