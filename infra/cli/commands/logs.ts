import { InvalidArgumentError, Option } from 'commander';
import { findLogGroup, readLog } from '../../operate/logs.ts';
import { endWithReader } from '../ending.ts';
import { parseLine, readableLine } from '../log-lines.ts';
import {
  deploymentName,
  type OperatingOptions,
  operatingCommand,
  withStack,
} from '../operating.ts';
import { print } from '../terminal.ts';

interface Options extends OperatingOptions {
  readonly since: number;
  readonly follow?: boolean;
  readonly denied?: boolean;
  readonly json?: boolean;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  if (!UNIT_MS[unit])
    throw new InvalidArgumentError('It must be a duration such as 30s, 10m, 2h or 7d.');
  return Number(amount) * UNIT_MS[unit];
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
  .addOption(
    new Option('--since <duration>', 'how far back to start')
      .argParser(parseDuration)
      .default(600_000, '10m'),
  )
  .option('-f, --follow', 'keep printing new lines')
  .option('--denied', 'only reviews that were not allowed')
  .option('--json', 'print the lines as the function wrote them')
  .action(async (name: string, options: Options) => {
    endWithReader();
    const { denied, cluster, follow } = options;
    const { group, isShared } = await findLogGroup(deploymentName(options), name, options.stack);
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
      })) {
        const entry = parseLine(line);
        if (!Object.entries(wanted).every(([key, value]) => entry?.[key] === value)) continue;
        print(options.json ? line : `${at.toISOString()} ${readableLine(line)}`);
      }
    } catch (cause) {
      throw new Error(`cannot read the log group ${group}`, { cause });
    }
  });
