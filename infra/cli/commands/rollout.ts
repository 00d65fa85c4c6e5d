import { join, resolve } from 'node:path';
import { stackKeysOf } from '../../config/stacks.ts';
import { lockFolder } from '../../local/lock.ts';
import { stackAddress } from '../../operate/stack-address.ts';
import { synthesize } from '../../rollout/cdk.ts';
import { assemblyDir, type Outcome, rollOut } from '../../rollout/roll-out.ts';
import { sourcesOf } from '../../rollout/saved-sources.ts';
import { flipsShower } from '../flips.ts';
import {
  fleetAccessFrom,
  type OperatingOptions,
  ROLLOUT_DIR,
  withClientCertificate,
} from '../operating.ts';
import { collect, command, deploymentFrom, durationOption, wholeNumberUpTo } from '../options.ts';
import { print } from '../terminal.ts';

interface Options extends Omit<OperatingOptions, 'stack'> {
  readonly stack?: readonly string[];
  readonly skip?: readonly string[];
  readonly forget?: readonly string[];
  readonly watch: number;
  readonly maxFailures: number;
  readonly maxDenialRise: number;
  readonly from?: string;
  readonly flips: boolean;
  readonly dryRun?: boolean;
  readonly app?: string;
}

const EXIT_CODES: Record<Outcome, number> = { passed: 0, faulty: 1, unproved: 2 };
const EXIT_CODES_HELP = `
Exit code:
  0  Every stack has the release.
  1  A stack showed a fault, and was rolled back. Later ones were not changed.
  2  The rollout stopped for another reason, such as a watch that saw no review. Run it again.`;

export const rollout = withClientCertificate(
  command('rollout', 'Deploy, install and watch one stack after another; roll back on a fault', [
    'rollout',
    'rollout --dry-run',
    'rollout --stack canary --watch 15m',
  ]),
)
  .option('--kubeconfig <file>', "holds each cluster's context (default: as kubectl finds it)")
  .option('--stack <name>', 'only this entry of `stacks`; repeatable', collect)
  .option(
    '--skip <cluster>',
    'leave this cluster uninstalled, as when it is down; repeatable',
    collect,
  )
  .option(
    '--forget <cluster>',
    'this cluster has left its stack, and no longer calls it; repeatable',
    collect,
  )
  .addOption(durationOption('--watch <duration>', 'how long each stack is watched', '5m'))
  .option(
    '--max-failures <count>',
    'new errors and timeouts that a function may have',
    wholeNumberUpTo(1_000_000),
    0,
  )
  .option(
    '--max-denial-rise <points>',
    "by how many percentage points a function's denials may rise",
    wholeNumberUpTo(100),
    10,
  )
  .option(
    '--from <file>',
    'the config to compare verdicts with (default: that of the last rollout)',
  )
  .option('--no-flips', 'do not read the clusters for the verdicts that would flip')
  .option('--dry-run', 'say what each stack would get, and change nothing')
  .option('--app <command>', 'the CDK app (default: that of cdk.json)')
  .addHelpText('after', EXIT_CODES_HELP)
  .action(async ({ stack: only, ...options }: Options) => {
    const deployment = await deploymentFrom(options);
    const access = fleetAccessFrom(options);
    const fleet = { ...access.fleet, clusters: deployment.clusters };
    const all = stackKeysOf(fleet, fleet.clusters);
    requireAmong('stack', only, all);
    requireAmong(
      'cluster',
      options.skip,
      fleet.clusters.map(({ name }) => name),
    );
    const keys = all.filter((key) => only?.includes(key) ?? true);
    const workDir = resolve(ROLLOUT_DIR);
    lockFolder(workDir);
    const shared = {
      ...access,
      ...options,
      fleet,
      workDir,
      watchMs: options.watch,
      skip: options.skip ?? [],
      forget: options.forget ?? [],
      dryRun: options.dryRun ?? false,
      sources: sourcesOf(deployment, options.config),
      showFlips: flipsShower(deployment, options, join(deployment.baseDir, ROLLOUT_DIR, 'sources')),
    };
    await synthesize(assemblyDir(workDir), options);
    for (const [at, key] of keys.entries()) {
      const address = stackAddress(fleet, key);
      print(`== ${address.stackName}, stack ${at + 1} of ${keys.length}`);
      const outcome = await rollOut(address, shared);
      if (outcome === 'passed') continue;
      if (outcome === 'unproved')
        print(
          'the watch saw no review, which is no pass; write to one of its clusters and run this again, or run `gatehouse rollback`',
        );
      const rest = keys.slice(at + 1);
      print(`stopped at ${key}${rest.length > 0 ? `; not changed: ${rest.join(', ')}` : ''}`);
      process.exitCode = EXIT_CODES[outcome];
      return;
    }
    print(options.dryRun ? 'nothing was changed' : `rolled out to ${keys.join(', ')}`);
  });

function requireAmong(
  what: string,
  given: readonly string[] | undefined,
  known: readonly string[],
) {
  const unknown = given?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(
      `there is no ${what} ${JSON.stringify(unknown)}; choose among ${known.join(', ')}`,
    );
}
