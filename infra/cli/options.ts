import { Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_CONFIG_FILE } from '../config/config-file.ts';
import type { Deployment } from '../config/deployment.ts';
import { loadOnDemand } from '../config/load-on-demand.ts';
import type { KubeconfigOptions } from '../operate/kubeconfig.ts';
import { guardAgainstStalls } from './stall-guard.ts';
import { tell } from './terminal.ts';

export interface ConfigOption {
  readonly config: string;
}

/** A command with what nearly all have: `--config`, and examples in its help. */
export function command(name: string, summary: string, examples: readonly string[]): Command {
  const base = commandWithoutConfig(name, summary, examples);
  return base.option('--config <file>', 'the configuration', DEFAULT_CONFIG_FILE);
}

export function commandWithoutConfig(name: string, summary: string, examples: readonly string[]) {
  const lines = examples.map((example) => `  gatehouse ${example}`);
  return new Command(name)
    .description(summary)
    .addHelpText('after', `\nExample:\n${lines.join('\n')}`);
}

export function withKubeconfig(base: Command, purpose: string): Command {
  return base
    .option('--kubeconfig <file>', purpose)
    .option('--context <name>', "the kubeconfig's context (default: its current one)");
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumberUpTo(largest: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) > largest) {
      throw new InvalidArgumentError(`It must be a whole number up to ${largest}.`);
    }
    return Number(text);
  };
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  if (!UNIT_MS[unit])
    throw new InvalidArgumentError('It must be a duration such as 30s, 10m, 2h or 7d.');
  return Number(amount) * UNIT_MS[unit];
}

/** Its value is in milliseconds. */
export function durationOption(flags: string, description: string, usual: string): Option {
  return new Option(flags, description)
    .argParser(parseDuration)
    .default(parseDuration(usual), usual);
}

export async function deploymentFrom({ config }: ConfigOption): Promise<Deployment> {
  guardAgainstStalls();
  const deployment = await loadOnDemand(config);
  for (const warning of deployment.warnings) tell(`warning: ${warning}`);
  return deployment;
}

/** With the context that the config gives the cluster, unless the options name one. */
export function inContextOf<O extends KubeconfigOptions>(
  cluster: { context?: string },
  options: O,
): O {
  return { ...options, context: options.context ?? cluster.context };
}
