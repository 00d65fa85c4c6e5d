import { randomUUID } from 'node:crypto';
import type { QueueEvent, QueueResult } from '../../shared/lambda/woken-job-handler.ts';
import { BATCH_SIZE } from '../../shared/wake/limits.ts';

const DEDUPLICATION_MS = 5 * 60_000;
const RETENTION_MS = 60 * 60_000;

/** The function behind a queue. `invoke` rejects if it throws, dies or runs out of time. */
export interface Consumer {
  readonly visibilitySeconds: number;
  invoke(event: QueueEvent): Promise<QueueResult>;
}

interface Message {
  readonly messageId: string;
  readonly group: string;
  readonly body: string;
  readonly sentAt: number;
  firstTakenAt?: number;
  /** Set while it is in flight. */
  flight?: { readonly receiptHandle: string; readonly timer: NodeJS.Timeout };
}

/**
 * An SQS FIFO queue with Lambda's poller. A batch holds up to ten messages, of as few groups as
 * fill it, and a group gives no more while any of its messages is in flight.
 */
export class FifoQueue {
  #messages: Message[] = [];
  readonly #sentAt = new Map<string, number>();
  /** By group: the last work that `holding` was given, and the last call. */
  readonly #held = new Map<string, Promise<unknown>>();
  readonly #calls = new Map<string, Promise<unknown>>();
  #consumer: Consumer | undefined;

  /** With no consumer, messages wait. */
  deliverTo(consumer: Consumer | undefined): void {
    this.#consumer = consumer;
    this.#deliver();
  }

  send(group: string, deduplicationId: string, body: string): void {
    const now = Date.now();
    for (const [id, at] of this.#sentAt) {
      if (now - at < DEDUPLICATION_MS) break;
      this.#sentAt.delete(id);
    }
    if (this.#sentAt.has(deduplicationId)) return;
    this.#sentAt.set(deduplicationId, now);
    this.#messages.push({ messageId: randomUUID(), group, body, sentAt: now });
    this.#deliver();
  }

  /** Makes a message that is in flight visible again. */
  release(receiptHandle: string): void {
    const message = this.#messages.find(({ flight }) => flight?.receiptHandle === receiptHandle);
    clearTimeout(message?.flight?.timer);
    if (message) message.flight = undefined;
    // Later, so that messages that are released together are taken together.
    queueMicrotask(() => this.#deliver());
  }

  /** Runs `work` between two of a group's calls. */
  async holding<T>(group: string, work: () => Promise<T>): Promise<T> {
    const turn = Promise.allSettled([this.#held.get(group), this.#calls.get(group)]).then(work);
    this.#held.set(group, turn);
    return turn.finally(() => {
      if (this.#held.get(group) === turn) this.#held.delete(group);
      this.#deliver();
    });
  }

  /** Whether nothing waits and nothing is in flight. */
  get isEmpty(): boolean {
    return this.#messages.length === 0;
  }

  #deliver(): void {
    const consumer = this.#consumer;
    if (!consumer) return;
    this.#messages = this.#messages.filter(({ sentAt }) => Date.now() - sentAt < RETENTION_MS);
    const inFlight = this.#messages.filter(({ flight }) => flight).map(({ group }) => group);
    const busy = new Set([...inFlight, ...this.#held.keys()]);
    const free = this.#messages.filter(({ group }) => !busy.has(group));
    const groups = [...new Set(free.map(({ group }) => group))];
    const batch = groups
      .flatMap((group) => free.filter((message) => message.group === group))
      .slice(0, BATCH_SIZE);
    if (batch.length === 0) return;
    const call = this.#call(consumer, batch);
    for (const { group } of batch) this.#calls.set(group, call);
    this.#deliver();
  }

  async #call({ visibilitySeconds, invoke }: Consumer, batch: readonly Message[]): Promise<void> {
    const Records = batch.map((message) => {
      const receiptHandle = randomUUID();
      const timer = setTimeout(() => this.release(receiptHandle), visibilitySeconds * 1000).unref();
      message.flight = { receiptHandle, timer };
      message.firstTakenAt ??= Date.now();
      const attributes = { ApproximateFirstReceiveTimestamp: String(message.firstTakenAt) };
      return { messageId: message.messageId, receiptHandle, body: message.body, attributes };
    });
    const result = await invoke({ Records }).catch(() => undefined);
    if (!result) return;
    const kept = result.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
    const done = batch.filter(({ messageId }) => !kept.includes(messageId));
    for (const { flight } of done) clearTimeout(flight?.timer);
    this.#messages = this.#messages.filter((message) => !done.includes(message));
    this.#deliver();
  }
}
