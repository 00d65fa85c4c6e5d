import { InvalidArgumentError } from 'commander';
import { isLabelValue, isQualifiedName } from '../../../shared/kubernetes/names.ts';
import type { Labels } from '../../../shared/simulator/simulator.ts';
import { checkSources } from '../../check/check.ts';
import { withEmptyPathsNamed } from '../../check/empty-paths.ts';
import { readSources } from '../../check/sources.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import { visible } from '../../report/escape.ts';
import type { ReportEntry } from '../../report/format.ts';
import { FORMATS } from '../../report/write.ts';
import {
  deploymentsFrom,
  headingOf,
  type JudgingOptions,
  report,
  simulatorsFrom,
  withJudging,
} from '../judging.ts';
import { collect, command, inContextOf, withKubeconfig } from '../options.ts';
import { tell } from '../terminal.ts';

interface Options extends JudgingOptions {
  readonly output: keyof typeof FORMATS;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly namespaceLabels?: Labels;
  readonly exclude?: readonly string[];
}

export const check = withKubeconfig(
  withJudging(
    command('check', 'Judge manifests as the webhooks would, without a cluster', [
      'check manifests/',
      'check - --output sarif < rendered.yaml > gatehouse.sarif',
      "check manifests/ --strict --namespace-labels env=prod --exclude '*.patch.yaml'",
      'check manifests/ --against proposed.yaml',
    ]),
  ),
  'a cluster for the policies that read one; they see the input laid over it (default: skip them)',
)
  .argument('<path...>', 'files and folders of YAML or JSON, or - for standard input')
  .option('-n, --namespace <name>', 'for objects that name none', 'default')
  .option(
    '--namespace-labels <k=v,...>',
    'of namespaces that are in neither the input nor the cluster; repeatable',
    addLabels,
  )
  .option('--exclude <glob>', 'files and folders to leave out; repeatable', collect)
  .option('--as <user>', 'who creates the objects (default: gatehouse)')
  .option('--as-group <group>', "one of that user's groups; repeatable", collect)
  .action(async (paths: string[], options: Options) => {
    const { cluster: entry, simulators } = simulatorsFrom(options, await deploymentsFrom(options));
    const cluster =
      options.kubeconfig || options.context
        ? await openKubeconfig(inContextOf(entry, options))
        : undefined;
    const user = {
      ...(options.as && { username: options.as }),
      groups: [...(options.asGroup ?? []), 'system:authenticated'],
    };
    const { namespace, namespaceLabels, exclude } = options;
    const { sources, problems, passedOver } = await readSources(paths, process.stdin, exclude);
    async function* entries(): AsyncGenerator<ReportEntry> {
      yield* [...problems, ...passedOver];
      yield* checkSources(sources, { simulators, cluster, user, namespace, namespaceLabels });
    }
    const format = FORMATS[options.output](headingOf('check', simulators, options));
    await report(withWarnings(withEmptyPathsNamed(entries(), paths)), format, options);
  });

/** An empty text means a namespace without labels. */
function addLabels(text: string, earlier: Labels = {}): Labels {
  const pairs = text.split(',').filter((pair) => pair.trim() !== '');
  const labels = pairs.map((pair) => {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/.exec(pair.trim()) ?? [];
    if (isQualifiedName(key) && isLabelValue(value)) return [key, value];
    throw new InvalidArgumentError('It must be labels such as env=prod,team=shop.');
  });
  return { ...earlier, ...Object.fromEntries(labels) };
}

/** Whole files and folders that should have been judged are named where a person will see it. */
async function* withWarnings(entries: AsyncIterable<ReportEntry>): AsyncGenerator<ReportEntry> {
  for await (const entry of entries) {
    if ('reason' in entry && entry.unjudged && !entry.line) {
      tell(visible(`warning: ${entry.file} is not checked; ${entry.reason}`));
    }
    yield entry;
  }
}
