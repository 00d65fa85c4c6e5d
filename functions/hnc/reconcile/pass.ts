import {
  type ClusterWriter,
  isClusterError,
  type JobContext,
  type KubernetesObject,
  type Resource,
  Secret,
} from '../../../shared/index.ts';
import type { Params } from '../api/params.ts';
import { type Scope, scopeOf } from '../forest/scope.ts';
import { shortAddressOf } from '../forest/snapshot.ts';

const WRITERS = 8;

/** One run of the reconciler. A step that fails is noted, and does not stop the others. */
export class Pass {
  readonly cluster: ClusterWriter;
  readonly params: Params;
  readonly scope: Scope;
  readonly #context: JobContext<Params>;
  #firstFailure?: string;
  #failed = 0;
  #written = 0;
  #deferred = 0;

  constructor(context: JobContext<Params>) {
    this.#context = context;
    this.cluster = context.cluster;
    this.params = context.params;
    this.scope = scopeOf(context);
  }

  /** A few at a time, so as not to crowd out the cluster's other clients. */
  async each<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
    const queue = items.values();
    const worker = async () => {
      for (const item of queue) await work(item);
    };
    await Promise.all(Array.from({ length: WRITERS }, worker));
  }

  create<T extends KubernetesObject>(resource: Resource<T>, object: T) {
    return this.write('create', object, () => this.cluster.create(resource, object));
  }

  /** The object's `resourceVersion` is the precondition. */
  update<T extends KubernetesObject>(resource: Resource<T>, object: T) {
    return this.write('update', object, () => this.cluster.update(resource, object));
  }

  /** Deletes the object as it was read, and no later version of it. */
  delete(resource: Resource, object: KubernetesObject) {
    return this.write('delete', object, async () => {
      await this.cluster.delete(resource, object.metadata);
      return true;
    });
  }

  /** The result of the call, or nothing if it failed. */
  async write<T>(verb: string, object: KubernetesObject, call: () => Promise<T>) {
    const step = `${verb} ${object.kind} ${shortAddressOf(object)}`;
    try {
      const result = await call();
      this.#written++;
      this.#context.log(step);
      return result;
    } catch (error) {
      if (lostARace(error)) {
        this.#deferred++;
        this.#context.log(`${step} is left to the next pass: the cluster has changed`);
      } else {
        // Another webhook's denial can quote the object.
        this.fail(step, error, { quote: object.kind !== Secret.kind });
      }
      return undefined;
    }
  }

  fail(step: string, error: unknown, { quote = true } = {}): void {
    this.#context.signal.throwIfAborted();
    const { message, cause } = error as Error;
    const words = quote && cause && typeof cause === 'string' ? ` (${cause})` : '';
    const failure = `cannot ${step}: ${message}${words}`;
    this.#firstFailure ??= failure;
    this.#failed++;
    this.#context.log(failure);
  }

  /** Throws if any step failed, so that the job's alarm hears of it. */
  finish(): void {
    const failed = this.#failed;
    this.#context.log('pass ended', { written: this.#written, deferred: this.#deferred, failed });
    const first = this.#firstFailure;
    if (first === undefined) return;
    const entry = this.#context.place.function.replace(/reconcile$/, '');
    const hint = first.includes(`admission webhook "${entry}`)
      ? ' (the job must sign in as its own account, or as a member of bypassGroup)'
      : '';
    throw new Error(`${failed} of this pass's steps failed; the first: ${first}${hint}`);
  }
}

function lostARace(error: unknown): boolean {
  if (!isClusterError(error)) return false;
  const words = String(error.cause);
  if (words.startsWith('admission webhook')) return false;
  return [404, 409].includes(error.status) || words.includes('because it is being terminated');
}
