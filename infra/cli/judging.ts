import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { expiryWarningsIn, simulatorOf } from '../check/simulator.ts';
import { type Cluster, chooseCluster, type Deployment } from '../config/deployment.ts';
import { judgedCluster } from '../config/fleet.ts';
import type { KubeconfigOptions } from '../operate/kubeconfig.ts';
import { describeProblem } from '../problems.ts';
import { visible } from '../report/escape.ts';
import {
  describeUnjudged,
  type Format,
  type Heading,
  type ReportEntry,
  type Summary,
} from '../report/format.ts';
import { FORMATS, writeReport } from '../report/write.ts';
import { faultsSoFar } from './ending.ts';
import { type ConfigOption, deploymentFrom } from './options.ts';
import { policyWatchdog } from './stall-guard.ts';
import { output as standardOutput, tell } from './terminal.ts';

export interface JudgingOptions extends ConfigOption, KubeconfigOptions {
  readonly output: string;
  readonly cluster?: string;
  readonly against?: string;
  readonly namespace?: string;
  readonly aws?: boolean;
  readonly registries?: boolean;
  readonly verbose?: boolean;
  readonly strict?: boolean;
}

const EXIT_CODES = { clean: 0, denied: 1, incomplete: 2 };
const EXIT_CODES_HELP = `
Exit code:
  0  Nothing is denied. Without --strict, a policy may have been unable to judge an object.
  1  Something is denied.
  2  The input or the cluster could not be read, or a policy gave no answer in time.
     With --strict, also when a policy could not judge an object.`;
const PAUSE_EVERY_MS = 200;

/** What `check` and `audit` have in common. */
export function withJudging(base: Command, formats: object = FORMATS): Command {
  const output = new Option('-o, --output <format>', 'the report, on standard output');
  return base
    .addOption(output.choices(Object.keys(formats)).default('text'))
    .option(
      '--cluster <name>',
      'the entry of `clusters` whose modes apply (default: that of --context, or the first)',
    )
    .option('--against <file>', 'list only the verdicts that a change to this config would flip')
    .option('--aws', 'also run the policies that call AWS, with your credentials')
    .option('--registries', 'also run the policies that contact image registries')
    .option('--verbose', 'also list each pass and skip')
    .option('--strict', 'exit 2 unless everything that should be judged was')
    .addHelpText('after', EXIT_CODES_HELP);
}

/** The config's and, with `--against`, the other's. */
export type Deployments = [Deployment] | [Deployment, Deployment];

export async function deploymentsFrom({ config, against }: JudgingOptions): Promise<Deployments> {
  const deployment = await deploymentFrom({ config });
  return against ? [deployment, await deploymentFrom({ config: against })] : [deployment];
}

/** The cluster that is judged for, with the config's policies and then, with `--against`, the other's. */
export function simulatorsFrom(
  options: JudgingOptions,
  [deployment, other]: Deployments,
): { cluster: Cluster; simulators: Simulator[] } {
  const cluster = judgedCluster(deployment.clusters, options);
  const simulators = [simulatorOf(deployment, cluster, options)];
  if (other) {
    const namesake = other.clusters.find(({ name }) => name === cluster.name);
    simulators.push(
      simulatorOf(other, namesake ?? chooseCluster(other.clusters, options.cluster), options),
    );
  }
  for (const warning of warningsOf(simulators)) tell(`warning: ${warning}`);
  const watchdog = policyWatchdog();
  return { cluster, simulators: simulators.map((simulator) => ({ ...simulator, watchdog })) };
}

export function warningsOf(simulators: readonly Simulator[]): string[] {
  return [...new Set(simulators.flatMap(expiryWarningsIn))];
}

export function headingOf(
  command: Heading['command'],
  simulators: readonly Simulator[],
  { config, against, verbose = false }: JudgingOptions,
): Heading {
  const configs = against ? `${config} → ${against}` : config;
  const clusters = [...new Set(simulators.map(({ place }) => place.cluster))];
  const isFleet = simulators.length > (against ? 2 : 1);
  return {
    command,
    subject: `${configs} · ${isFleet ? `${clusters.length} clusters` : `cluster ${clusters[0]}`}`,
    compares: Boolean(against),
    verbose,
    warnings: warningsOf(simulators),
  };
}

/** Prints the report, names what could not be judged, and sets the exit code. */
export async function report(
  entries: AsyncIterable<ReportEntry>,
  format: Format,
  { output, strict }: JudgingOptions,
): Promise<Summary> {
  const summary = await writeReport(withFaults(entries), format, standardOutput, { strict });
  const { tally, problems } = summary;
  const told = await faultsSoFar();
  for (const problem of problems.filter(({ message }) => !told.includes(message))) {
    tell(visible(describeProblem(problem)));
  }
  // The text report ends with this. Any other is for a program, which may look only at the code.
  const unjudged = output !== 'text' && problems.length === 0 && summary.unjudged.objects > 0;
  if (unjudged) tell(`warning: ${describeUnjudged(summary)}; --strict would exit 2`);
  if (problems.length > 0) process.exitCode = EXIT_CODES.incomplete;
  else process.exitCode = tally.total.deny > 0 ? EXIT_CODES.denied : EXIT_CODES.clean;
  return summary;
}

/** What policies did to the process belongs in the report, or it would read as a whole one. */
async function* withFaults(entries: AsyncIterable<ReportEntry>): AsyncGenerator<ReportEntry> {
  let pausedAt = performance.now();
  for await (const entry of entries) {
    yield entry;
    if (performance.now() - pausedAt < PAUSE_EVERY_MS) continue;
    // Judging files waits for nothing, so the process would otherwise hear of nothing until the end.
    await sleep(0);
    pausedAt = performance.now();
  }
  yield* (await faultsSoFar()).map((message) => ({ message }));
}
