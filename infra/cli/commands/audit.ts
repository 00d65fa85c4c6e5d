import { Namespace } from '../../../shared/kubernetes/resources.ts';
import { auditCluster } from '../../check/audit.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import { type JudgingOptions, report, simulatorsFrom, withJudging } from '../judging.ts';
import { command, inContextOf, withKubeconfig } from '../options.ts';
import { tell } from '../terminal.ts';

const PROGRESS_INTERVAL_MS = 2000;

export const audit = withKubeconfig(
  withJudging(
    command('audit', 'Judge what is already in a cluster, and change nothing', [
      'audit --kubeconfig ~/.kube/config --output html > audit.html',
      'audit --context prod --cluster prod --against proposed.yaml',
    ]),
  ),
  'the cluster to read (default: $KUBECONFIG, then ~/.kube/config)',
)
  .option('-n, --namespace <name>', 'only this namespace (default: the whole cluster)')
  .action(async (options: JudgingOptions) => {
    const { cluster: entry, simulators } = simulatorsFrom(options);
    const cluster = await openKubeconfig(inContextOf(entry, options));
    const { namespace } = options;
    // A list in a namespace that does not exist is empty, and would pass for a clean one.
    if (namespace !== undefined) {
      const found = await cluster.client.get(Namespace, { name: namespace }).catch(() => 'unknown');
      if (!found) throw new Error(`there is no namespace ${JSON.stringify(namespace)}`);
    }
    const entries = auditCluster(cluster, { simulators, namespace, onPage: progress() });
    await report('audit', entries, simulators, options);
  });

/** A line for each kind, and then one every so often: it reads the same in a CI log. */
function progress() {
  let last = { kind: '', at: 0 };
  return ({ kind, objects }: { kind: string; objects: number }) => {
    if (objects === 0 || (kind === last.kind && Date.now() - last.at < PROGRESS_INTERVAL_MS))
      return;
    last = { kind, at: Date.now() };
    tell(`${kind}: ${objects} judged so far`);
  };
}
