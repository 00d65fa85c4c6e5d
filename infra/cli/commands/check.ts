import { checkSources } from '../../check/check.ts';
import type { CreationOptions } from '../../check/creation.ts';
import { readSources, type Sources } from '../../check/sources.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import { visible } from '../../report/escape.ts';
import type { ReportEntry } from '../../report/format.ts';
import { type JudgingOptions, report, simulatorsFrom, withJudging } from '../judging.ts';
import { command, withKubeconfig } from '../options.ts';
import { tell } from '../terminal.ts';

interface Options extends JudgingOptions {
  readonly as?: string;
  readonly asGroup?: readonly string[];
}

export const check = withKubeconfig(
  withJudging(
    command('check', 'Judge manifests as the webhooks would, without a cluster', [
      'check manifests/',
      'check - --output sarif < rendered.yaml > gatehouse.sarif',
      'check manifests/ --against proposed.yaml',
    ]),
  ),
  'a cluster for the policies that read one (default: skip them)',
)
  .argument('<path...>', 'files and folders of YAML or JSON, or - for standard input')
  .option('-n, --namespace <name>', 'for objects that name none', 'default')
  .option('--as <user>', 'who creates the objects (default: gatehouse)')
  .option('--as-group <group>', "one of that user's groups; repeatable", collect)
  .action(async (paths: string[], options: Options) => {
    const simulators = simulatorsFrom(options);
    const cluster =
      options.kubeconfig || options.context ? await openKubeconfig(options) : undefined;
    const user = {
      ...(options.as && { username: options.as }),
      groups: [...(options.asGroup ?? []), 'system:authenticated'],
    };
    const input = await readSources(paths, process.stdin);
    for (const folder of input.unrendered) {
      tell(`warning: ${visible(folder)} is not checked; pipe \`helm template\` into \`check -\``);
    }
    const entries = entriesIn(input, { simulators, cluster, user, namespace: options.namespace });
    await report('check', entries, simulators, options);
  });

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

async function* entriesIn(input: Sources, options: CreationOptions): AsyncGenerator<ReportEntry> {
  let isEmpty = input.problems.length === 0;
  yield* input.problems;
  for await (const entry of checkSources(input.sources, options)) {
    isEmpty = false;
    yield entry;
  }
  // Otherwise a wrong path, or a renderer that failed further up the pipe, would pass.
  if (isEmpty) yield { message: 'the input holds no manifests' };
}
