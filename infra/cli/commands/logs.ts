import { parseLine } from '../../operate/log-line.ts';
import { findLogGroup, readLog } from '../../operate/logs.ts';
import { endWithReader } from '../ending.ts';
import { readableLine } from '../log-lines.ts';
import {
  fleetAccessFrom,
  type OperatingOptions,
  operatingCommand,
  stackFrom,
  withStack,
} from '../operating.ts';
import { durationOption } from '../options.ts';
import { print } from '../terminal.ts';

interface Options extends OperatingOptions {
  readonly since: number;
  readonly follow?: boolean;
  readonly denied?: boolean;
  readonly json?: boolean;
}

export const logs = withStack(
  operatingCommand('logs', "Show one function's log from CloudWatch", [
    'logs pod-naming --denied --follow',
  ]),
)
  .argument(
    '<function>',
    "its name in the config, or a bundle's <bundle>-validator or <bundle>-mutator",
  )
  .addOption(durationOption('--since <duration>', 'how far back to start', '10m'))
  .option('-f, --follow', 'keep printing new lines')
  .option('--denied', 'only reviews that were not allowed')
  .option('--json', 'print the lines as the function wrote them')
  .action(async (name: string, options: Options) => {
    endWithReader();
    const { denied, cluster, follow } = options;
    const address = stackFrom(fleetAccessFrom(options).fleet, options);
    const { group, isShared } = await findLogGroup(address, name);
    const since = Math.max(0, Date.now() - options.since);
    const filterPattern = denied ? '{ $.allowed IS FALSE }' : undefined;
    const wanted = {
      ...(denied && { allowed: false }),
      ...(cluster && { cluster }),
      ...(isShared && { function: name }),
    };
    try {
      for await (const { at, line } of readLog({
        logGroupName: group,
        since,
        follow,
        filterPattern,
        aws: address.aws,
      })) {
        const entry = parseLine(line);
        if (!Object.entries(wanted).every(([key, value]) => entry?.[key] === value)) continue;
        print(options.json ? line : `${at.toISOString()} ${readableLine(line)}`);
      }
    } catch (cause) {
      throw new Error(`cannot read the log group ${group}`, { cause });
    }
  });
