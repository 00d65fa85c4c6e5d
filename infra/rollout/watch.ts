// Logs are read, and not metrics: a metric comes minutes late, and says nothing of the cause.
import { setTimeout as sleep } from 'node:timers/promises';
import { absentIfNoSuchResource } from '../operate/aws-clients.ts';
import { parseLine } from '../operate/log-line.ts';
import { logReader } from '../operate/logs.ts';
import type { Template } from '../operate/release-history.ts';
import type { StackAddress } from '../operate/stack-address.ts';
import { Health, type Tolerance } from './health.ts';
import { namesIn } from './template-changes.ts';

const BASELINE_MS = 15 * 60_000;
const MOST_BASELINE_LINES = 20_000;
const LONGEST_PAUSE_MS = 10_000;

export interface WatchOptions extends Tolerance {
  readonly watchMs: number;
  report(line: string): void;
}

function readersOf({ aws }: StackAddress, template: Template, since: number, endTime?: number) {
  return namesIn(template, 'AWS::Logs::LogGroup', 'LogGroupName').map((logGroupName) =>
    logReader({ logGroupName, since, endTime, aws }),
  );
}

/** One group at a time, since an account may read only a few times a second. */
async function readInto(health: Health, readers: ReturnType<typeof readersOf>, most = Infinity) {
  for (const readNew of readers) {
    let lines = 0;
    const reading = async () => {
      for await (const { line } of readNew()) {
        health.add(parseLine(line) ?? {});
        if (++lines >= most) break;
      }
    };
    await reading().catch(absentIfNoSuchResource);
  }
}

/** How the stack's functions did in the minutes up to `until`. */
export async function healthBefore(address: StackAddress, template: Template, until: number) {
  const health = new Health();
  const readers = readersOf(address, template, until - BASELINE_MS, until);
  await readInto(health, readers, MOST_BASELINE_LINES);
  return health;
}

/** Counts from `since` until the time is up or there is a fault. */
export async function watch(
  address: StackAddress,
  release: { template: Template; since: number; before: Health },
  options: WatchOptions,
): Promise<{ health: Health; faults: string[] }> {
  const health = new Health();
  const readers = readersOf(address, release.template, release.since);
  const end = Date.now() + options.watchMs;
  for (;;) {
    const isOver = Date.now() >= end;
    await readInto(health, readers);
    const faults = health.faultsAgainst(release.before, options, isOver);
    const left = Math.max(0, end - Date.now());
    const counts = (['reviews', 'denials', 'failures'] as const).map(
      (key) => `${health.total(key)} ${key}`,
    );
    options.report(`${counts.join(', ')}; ${isOver ? 'over' : `${Math.ceil(left / 1000)} s left`}`);
    if (isOver || faults.length > 0) return { health, faults };
    await sleep(Math.min(left, LONGEST_PAUSE_MS, options.watchMs / 4));
  }
}
