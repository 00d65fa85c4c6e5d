import { Aws, Duration, RemovalPolicy, Token } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { EventSourceMapping } from 'aws-cdk-lib/aws-lambda';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import { BATCH_SIZE } from '../../shared/wake/limits.ts';
import { QUEUES_VARIABLE, queueNameOf, WAKER_FUNCTION } from '../../shared/wake/names.ts';
import { acknowledge } from './acknowledge.ts';
import type { DeployedFunction } from './deployed-function.ts';

/** Not a queue's own attribute: a function with such a token could not be rolled back. */
const QUEUES_URL = `https://sqs.${Aws.REGION}.${Aws.URL_SUFFIX}/${Aws.ACCOUNT_ID}`;

/** Lambda's poller needs the first three. The job releases messages, and puts notices back. */
const JOB_ACTIONS = [
  'sqs:ReceiveMessage',
  'sqs:DeleteMessage',
  'sqs:GetQueueAttributes',
  'sqs:ChangeMessageVisibility',
  'sqs:SendMessage',
];

/** The range that Lambda takes for a poller's concurrency. */
const [FEWEST_CALLS, MOST_CALLS] = [2, 1000];

/** A woken job's queue. */
export interface JobQueue {
  readonly job: string;
  readonly queue: sqs.Queue;
  readonly visibilitySeconds: number;
}

/** One queue for each job that writes wake, which the waker fills and the job empties. */
export function createQueues(deployment: string, all: readonly DeployedFunction[]): JobQueue[] {
  const waker = all.find(({ built }) => built.name === WAKER_FUNCTION);
  return all.flatMap((job) => {
    const { name, visibilitySeconds, reservedConcurrency } = job.built;
    if (!waker || !visibilitySeconds) return [];
    const queue = createQueue(job, queueNameOf(deployment, name), visibilitySeconds);
    allow(job, JOB_ACTIONS, queue);
    allow(waker, ['sqs:SendMessage'], queue);
    new EventSourceMapping(job, 'Wakes', {
      target: job.live,
      eventSourceArn: queue.queueArn,
      batchSize: BATCH_SIZE,
      reportBatchItemFailures: true,
      maxConcurrency: callsWithin(reservedConcurrency),
    });
    return { job: name, queue, visibilitySeconds };
  });
}

function createQueue(job: DeployedFunction, queueName: string, visibilitySeconds: number) {
  const queue = new sqs.Queue(job, 'Queue', {
    queueName,
    fifo: true,
    // Each cluster then has a quota of its own.
    deduplicationScope: sqs.DeduplicationScope.MESSAGE_GROUP,
    fifoThroughputLimit: sqs.FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
    visibilityTimeout: Duration.seconds(visibilitySeconds),
    retentionPeriod: Duration.hours(1),
    encryption: sqs.QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  acknowledge(queue, 'SQS3', 'The next scheduled pass makes up for a message that is dropped.');
  return queue;
}

function allow({ role, handler }: DeployedFunction, actions: string[], queue: sqs.Queue): void {
  role.addToPolicy(new PolicyStatement({ actions, resources: [queue.queueArn] }));
  handler.addEnvironment(QUEUES_VARIABLE, QUEUES_URL);
}

/** A batch that Lambda throttles is out of sight for a whole timeout. One call is the schedule's. */
function callsWithin(reserved: number | undefined): number | undefined {
  if (reserved === undefined || Token.isUnresolved(reserved)) return undefined;
  return Math.min(Math.max(reserved - 1, FEWEST_CALLS), MOST_CALLS);
}
