import { setTimeout as sleep } from 'node:timers/promises';
import {
  CloudWatchLogsClient,
  FilterLogEventsCommand,
  paginateFilterLogEvents,
  ResourceNotFoundException,
} from '@aws-sdk/client-cloudwatch-logs';
import { ACCESS_LOG, accessLogGroupName, logGroupName } from '../config/resource-names.ts';
import type { AwsOptions } from './aws-clients.ts';
import { findDeployedStack } from './deployed-stack.ts';
import type { StackAddress } from './stack-address.ts';

export interface LogQuery {
  readonly logGroupName: string;
  /** Epoch milliseconds. */
  readonly since: number;
  readonly endTime?: number;
  readonly filterPattern?: string;
  readonly follow?: boolean;
  readonly aws: AwsOptions;
}

interface LogLine {
  readonly at: Date;
  readonly line: string;
}

const POLL_MS = 2_000;
/** Events reach CloudWatch late and out of order, so each poll looks back this far. */
const OVERLAP_MS = 60_000;

/**
 * The group that holds a function's lines, and whether it holds those of other policies too. The
 * stack is asked last, so that the right to read logs is enough for a function with its own group.
 */
export async function findLogGroup(
  address: StackAddress,
  name: string,
): Promise<{ group: string; isShared: boolean }> {
  const { awsName: deployment, aws } = address;
  const own = logGroupName(deployment, name);
  if (!(await isMissing(own, aws))) return { group: own, isShared: false };
  if (name === ACCESS_LOG) return { group: accessLogGroupName(deployment, true), isShared: false };
  const { release } = await findDeployedStack(address).catch((cause: unknown) => {
    throw new Error(`there is no log group ${own}, and no bundle can be looked for`, { cause });
  });
  const { servedBy } = release.functions.find((deployed) => deployed.name === name) ?? {};
  if (servedBy) return { group: logGroupName(deployment, servedBy), isShared: true };
  const names = release.functions.map((deployed) => deployed.name).join(', ');
  throw new Error(`there is no log group ${own}; the deployed functions are ${names}`);
}

/** Any other failure is left for the read itself to report. */
function isMissing(group: string, aws: AwsOptions): Promise<boolean> {
  return new CloudWatchLogsClient(aws)
    .send(new FilterLogEventsCommand({ logGroupName: group, startTime: Date.now(), limit: 1 }))
    .then(
      () => false,
      (error: unknown) => error instanceof ResourceNotFoundException,
    );
}

export async function* readLog({ follow, ...query }: LogQuery): AsyncGenerator<LogLine> {
  const readNew = logReader(query);
  do yield* readNew();
  while (follow && (await sleep(POLL_MS, true)));
}

/** Each call gives the lines that no earlier call gave. */
export function logReader({ since, aws, ...query }: Omit<LogQuery, 'follow'>) {
  const client = new CloudWatchLogsClient(aws);
  const seenAt = new Map<string, number>();
  let startTime = since;
  return async function* readNew(): AsyncGenerator<LogLine> {
    const nextStart = Math.max(since, Date.now() - OVERLAP_MS);
    const pages = paginateFilterLogEvents({ client }, { ...query, startTime });
    for await (const { events = [] } of pages) {
      for (const { eventId, logStreamName, timestamp = 0, message = '' } of events) {
        const key = eventId ?? `${logStreamName} ${timestamp} ${message}`;
        if (seenAt.has(key)) continue;
        seenAt.set(key, timestamp);
        yield { at: new Date(timestamp), line: message.trimEnd() };
      }
    }
    startTime = nextStart;
    forgetBefore(seenAt, startTime);
  };
}

function forgetBefore(seenAt: Map<string, number>, time: number): void {
  for (const [id, at] of seenAt) if (at < time) seenAt.delete(id);
}
