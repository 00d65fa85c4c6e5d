import { createHash, randomUUID } from 'node:crypto';
import { queueNameOf } from '../../shared/wake/names.ts';
import { FunctionPool, type LocalFunction, type OnLog } from '../gateway/function-pool.ts';
import { type LocalService, startAwsService } from './aws-service.ts';
import { FifoQueue } from './fifo-queue.ts';

/** A job that has a queue. */
export interface QueuedJob extends LocalFunction {
  readonly visibilitySeconds: number;
}

export interface LocalQueues extends LocalService {
  /** Gives each job its queue, with what is in it. Calls in flight finish. */
  deploy(deployment: string, jobs: readonly QueuedJob[]): void;
  /** `undefined` for a job that nothing wakes. */
  of(job: string): { readonly queue: FifoQueue; readonly pool: FunctionPool } | undefined;
}

interface QueueCall {
  readonly QueueUrl: string;
  readonly MessageBody: string;
  readonly MessageGroupId: string;
  readonly MessageDeduplicationId: string;
  readonly Entries: readonly { readonly Id: string; readonly ReceiptHandle: string }[];
}

/** Answers the SQS calls that artifacts make, on loopback, and calls each job with its messages. */
export async function startQueues(onLog: OnLog): Promise<LocalQueues> {
  let live = new Map<string, { name: string; queue: FifoQueue; pool: FunctionPool }>();
  const pools: FunctionPool[] = [];
  let isOpen = true;

  const service = await startAwsService('QueueDoesNotExist', (operation, call: QueueCall) => {
    const found = [...live.values()].find(({ name }) => call.QueueUrl.endsWith(`/${name}`));
    if (!found) throw new Error(`there is no queue ${call.QueueUrl}`);
    return answer(found.queue, operation, call);
  });

  function deploy(deployment: string, jobs: readonly QueuedJob[]): void {
    const before = live;
    for (const { queue, pool } of before.values()) {
      queue.deliverTo(undefined);
      pool.retire();
    }
    live = new Map();
    for (const job of jobs) {
      const { queue = new FifoQueue() } = before.get(job.name) ?? {};
      const pool = new FunctionPool(job, onLog);
      pools.push(pool);
      live.set(job.name, { name: queueNameOf(deployment, job.name), queue, pool });
      queue.deliverTo({
        visibilitySeconds: job.visibilitySeconds,
        invoke: (event) =>
          pool.invoke(JSON.stringify(event)).then(JSON.parse, (error: Error) => {
            if (isOpen) onLog(job.name, error.message);
            throw error;
          }),
      });
    }
  }

  return {
    url: service.url,
    deploy,
    of: (job) => live.get(job),
    async close() {
      isOpen = false;
      deploy('', []);
      await Promise.all([service.close(), ...pools.map((pool) => pool.kill())]);
    },
  };
}

function answer(queue: FifoQueue, operation: string, call: QueueCall): object {
  if (operation === 'SendMessage') {
    queue.send(call.MessageGroupId, call.MessageDeduplicationId, call.MessageBody);
    // The SDK compares this with what it sent.
    const MD5OfMessageBody = createHash('md5').update(call.MessageBody).digest('hex');
    return { MessageId: randomUUID(), MD5OfMessageBody };
  }
  if (operation !== 'ChangeMessageVisibilityBatch') throw new Error(`${operation} is not served`);
  for (const { ReceiptHandle } of call.Entries) queue.release(ReceiptHandle);
  return { Successful: call.Entries.map(({ Id }) => ({ Id })), Failed: [] };
}
