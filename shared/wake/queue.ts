import { randomUUID } from 'node:crypto';
import {
  ChangeMessageVisibilityBatchCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { withinLimit } from '../cluster/time-limit.ts';
import { awsRequestHandler } from '../connections/aws.ts';
import type { WakeMessage } from './message.ts';
import { QUEUES_ENDPOINT_VARIABLE, QUEUES_VARIABLE, queueNameOf } from './names.ts';

/** What we read of a message that Lambda has taken from a queue. */
export interface QueueRecord {
  readonly messageId: string;
  readonly receiptHandle: string;
  readonly body: string;
  readonly attributes?: { readonly ApproximateFirstReceiveTimestamp?: string };
}

/** A job's FIFO queue. Each cluster is a message group, of which SQS lets out one batch at a time. */
export interface WakeQueue {
  /** Of messages with one `sameAs`, the queue takes only the first. */
  send(message: WakeMessage, options: { limitMs: number; sameAs?: string }): Promise<void>;
  /** Lets another call take these at once. */
  release(records: readonly QueueRecord[], options: { limitMs: number }): Promise<void>;
}

let client: SQSClient | undefined;

function newClient(): SQSClient {
  // The queue's URL names the queue, and never decides where a call goes.
  const sqs = new SQSClient({
    endpoint: process.env[QUEUES_ENDPOINT_VARIABLE],
    maxAttempts: 2,
    requestHandler: awsRequestHandler(),
    useQueueUrlAsEndpoint: false,
  });
  // Lambda stops a chain of 16 messages as a loop. A job puts notices back more often than that
  // while it waits, and each notice's age ends its chain.
  sqs.middlewareStack.remove('recursionDetectionMiddleware');
  return sqs;
}

/** `undefined` where there are no queues, as under `gatehouse run`. */
export function openQueue(deployment: string, job: string): WakeQueue | undefined {
  const queues = process.env[QUEUES_VARIABLE];
  if (!queues) return undefined;
  const QueueUrl = `${queues}/${queueNameOf(deployment, job)}`;
  client ??= newClient();
  const sqs = client;
  return {
    async send(message, { limitMs, sameAs = randomUUID() }) {
      const command = new SendMessageCommand({
        QueueUrl,
        MessageBody: JSON.stringify(message),
        MessageGroupId: message.cluster,
        MessageDeduplicationId: `${message.cluster}:${sameAs}`,
      });
      await withinLimit(limitMs, undefined, (abortSignal) => sqs.send(command, { abortSignal }));
    },
    async release(records, { limitMs }) {
      const Entries = records.map(({ receiptHandle }, index) => ({
        Id: String(index),
        ReceiptHandle: receiptHandle,
        VisibilityTimeout: 0,
      }));
      const command = new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries });
      const { Failed = [] } = await withinLimit(limitMs, undefined, (abortSignal) =>
        sqs.send(command, { abortSignal }),
      );
      if (Failed[0]) throw new Error(`the queue kept a message back: ${Failed[0].Code}`);
    },
  };
}
