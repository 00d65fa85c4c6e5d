import { setTimeout as sleep } from 'node:timers/promises';
import {
  CloudWatchLogsClient,
  FilterLogEventsCommand,
  paginateFilterLogEvents,
  ResourceNotFoundException,
} from '@aws-sdk/client-cloudwatch-logs';
import { ACCESS_LOG, accessLogGroupName, logGroupName } from '../config/resource-names.ts';
import { CLIENT_OPTIONS } from './aws-clients.ts';
import { findDeployedStack } from './deployed-stack.ts';

export interface LogQuery {
  readonly logGroupName: string;
  /** Epoch milliseconds. */
  readonly since: number;
  readonly filterPattern?: string;
  readonly follow?: boolean;
}

const POLL_MS = 2_000;
/** Events reach CloudWatch late and out of order, so each poll looks back this far. */
const OVERLAP_MS = 60_000;

/**
 * The group that holds a function's lines, and whether it holds those of other policies too. The
 * stack is asked last, so that the right to read logs is enough for a function with its own group.
 */
export async function findLogGroup(
  deployment: string,
  name: string,
  stack?: string,
): Promise<{ group: string; isShared: boolean }> {
  const own = logGroupName(deployment, name);
  if (!(await isMissing(own))) return { group: own, isShared: false };
  if (name === ACCESS_LOG) return { group: accessLogGroupName(deployment, true), isShared: false };
  const { release } = await findDeployedStack(deployment, stack).catch((cause: unknown) => {
    throw new Error(`there is no log group ${own}, and no bundle can be looked for`, { cause });
  });
  const { servedBy } = release.functions.find((deployed) => deployed.name === name) ?? {};
  if (servedBy) return { group: logGroupName(deployment, servedBy), isShared: true };
  const names = release.functions.map((deployed) => deployed.name).join(', ');
  throw new Error(`there is no log group ${own}; the deployed functions are ${names}`);
}

/** Any other failure is left for the read itself to report. */
function isMissing(group: string): Promise<boolean> {
  return new CloudWatchLogsClient(CLIENT_OPTIONS)
    .send(new FilterLogEventsCommand({ logGroupName: group, startTime: Date.now(), limit: 1 }))
    .then(
      () => false,
      (error: unknown) => error instanceof ResourceNotFoundException,
    );
}

export async function* readLog({
  since,
  follow,
  ...query
}: LogQuery): AsyncGenerator<{ at: Date; line: string }> {
  const client = new CloudWatchLogsClient(CLIENT_OPTIONS);
  const seenAt = new Map<string, number>();
  let startTime = since;
  do {
    const nextStart = Math.max(since, Date.now() - OVERLAP_MS);
    for await (const { events = [] } of paginateFilterLogEvents(
      { client },
      { ...query, startTime },
    )) {
      for (const { eventId = '', timestamp = 0, message = '' } of events.filter(
        (event) => !seenAt.has(event.eventId ?? ''),
      )) {
        seenAt.set(eventId, timestamp);
        yield { at: new Date(timestamp), line: message.trimEnd() };
      }
    }
    startTime = nextStart;
    forgetBefore(seenAt, startTime);
  } while (follow && (await sleep(POLL_MS, true)));
}

function forgetBefore(seenAt: Map<string, number>, time: number): void {
  for (const [id, at] of seenAt) if (at < time) seenAt.delete(id);
}
