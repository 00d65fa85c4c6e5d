import {
  type ClusterWriter,
  type JobContext,
  type KubernetesObject,
  type Resource,
  Secret,
} from '../../../shared/index.ts';
import type { Params } from '../api/params.ts';
import { type Scope, scopeOf } from '../forest/scope.ts';
import { shortAddressOf } from '../forest/snapshot.ts';
import { Notices } from './events.ts';
import { cameTooLate, isOverQuota, isRefusal, lostARace, wordsOf } from './refusals.ts';

const WRITERS = 8;

/** What to do if a write fails. */
export interface IfFailed {
  /** Tells the tenant why. @default an Event about the object */
  tell?(why: string): void;
  /** Access may last because of it, so a refusal is for the operator too. */
  readonly grave?: boolean;
}

/** One run of the reconciler. A step that fails is noted, and does not stop the others. */
export class Pass {
  readonly cluster: ClusterWriter;
  readonly params: Params;
  readonly scope: Scope;
  readonly notices = new Notices();
  /** The job's own writes wake nothing, so work that they leave needs another round. */
  needsAnotherRound = false;
  readonly #context: JobContext<Params>;
  #firstFailure?: string;
  #counts = { written: 0, deferred: 0, refused: 0, failed: 0 };

  constructor(context: JobContext<Params>) {
    this.#context = context;
    this.cluster = context.cluster;
    this.params = context.params;
    this.scope = scopeOf(context);
  }

  /** A round tries again whatever the one before could not do. */
  startRound(): void {
    this.needsAnotherRound = false;
    this.notices.byNamespace.clear();
    this.#firstFailure = undefined;
    this.#counts = { ...this.#counts, deferred: 0, refused: 0, failed: 0 };
  }

  /** A few at a time, so as not to crowd out the cluster's other clients. */
  async each<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
    const queue = items.values();
    const worker = async () => {
      for (const item of queue) await work(item);
    };
    await Promise.all(Array.from({ length: WRITERS }, worker));
  }

  create<T extends KubernetesObject>(resource: Resource<T>, object: T, ifFailed?: IfFailed) {
    return this.write('create', object, () => this.cluster.create(resource, object), ifFailed);
  }

  /** The object's `resourceVersion` is the precondition. */
  update<T extends KubernetesObject>(resource: Resource<T>, object: T, ifFailed?: IfFailed) {
    return this.write('update', object, () => this.cluster.update(resource, object), ifFailed);
  }

  /** Deletes the object as it was read, and no later version of it. */
  delete(resource: Resource, object: KubernetesObject) {
    const call = () => this.cluster.delete(resource, object.metadata).then(() => true);
    return this.write('delete', object, call, { grave: true });
  }

  /** The result of the call, or nothing if it failed. */
  async write<T>(
    verb: string,
    object: KubernetesObject,
    call: () => Promise<T>,
    ifFailed: IfFailed = {},
  ): Promise<T | undefined> {
    const step = `${verb} ${object.kind} ${shortAddressOf(object)}`;
    try {
      const result = await call();
      this.#counts.written++;
      this.#context.log(step);
      return result;
    } catch (error) {
      if (lostARace(error) || cameTooLate(error)) this.#defer(step, error);
      else this.#settle(step, object, error, ifFailed);
      return undefined;
    }
  }

  #defer(step: string, error: unknown): void {
    this.#counts.deferred++;
    // What won the race may have woken nothing.
    if (this.#context.changes && lostARace(error)) this.needsAnotherRound = true;
    this.#context.log(`${step} is put off: the cluster has changed`);
  }

  #settle(step: string, object: KubernetesObject, error: unknown, { tell, grave }: IfFailed): void {
    // Another webhook's denial can quote the object.
    const quote = object.kind !== Secret.kind || isOverQuota(error);
    const why = `cannot ${step}: ${(quote && wordsOf(error)) || (error as Error).message}`;
    if (tell) tell(why);
    else this.notices.add(object, 'CannotUpdateObject', why);
    const own = this.#isByOwnWebhook(wordsOf(error));
    if (isOverQuota(error) || (isRefusal(error) && !grave && !own)) this.refused(why);
    else this.fail(step, error, { quote });
  }

  /** Something that a tenant can put right, and that raises no alarm. */
  refused(why: string): void {
    this.#counts.refused++;
    this.#context.log(why);
  }

  fail(step: string, error: unknown, { quote = true } = {}): void {
    this.#context.signal.throwIfAborted();
    const words = quote && wordsOf(error) ? ` (${wordsOf(error)})` : '';
    const failure = `cannot ${step}: ${(error as Error).message}${words}`;
    this.#firstFailure ??= failure;
    this.#counts.failed++;
    this.#context.log(failure);
  }

  /** Throws if any step failed, so that the job's alarm hears of it. */
  finish(): void {
    const { failed } = this.#counts;
    this.#context.log('pass ended', this.#counts);
    const first = this.#firstFailure;
    if (first === undefined) return;
    const hint = this.#isByOwnWebhook(first)
      ? ' (the job must sign in as its own account, or as a member of bypassGroup)'
      : '';
    throw new Error(`${failed} of this pass's steps failed; the first: ${first}${hint}`);
  }

  #isByOwnWebhook(words: string): boolean {
    const entry = this.#context.place.function.replace(/reconcile$/, '');
    return words.includes(`admission webhook "${entry}`);
  }
}
