import { Option } from 'commander';
import { labelOf, titleOf } from '../../../shared/policy/label.ts';
import { auditCluster, lacksNamespace } from '../../check/audit.ts';
import { type AuditedCluster, auditFleet } from '../../check/audit-fleet.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import type { AuditScope, ReportEntry } from '../../report/format.ts';
import { AUDIT_FORMATS } from '../../report/write.ts';
import { fleetFrom } from '../audited-fleet.ts';
import type { DraftOptions } from '../drafting.ts';
import {
  type Deployments,
  deploymentsFrom,
  headingOf,
  report,
  simulatorsFrom,
  withJudging,
} from '../judging.ts';
import { command, durationOption, inContextOf, withKubeconfig } from '../options.ts';
import { tell } from '../terminal.ts';

interface Options extends DraftOptions {
  readonly output: keyof typeof AUDIT_FORMATS;
  readonly allClusters?: boolean;
  readonly draftExemptions?: string;
}

interface Audit {
  readonly clusters: readonly Pick<AuditedCluster, 'name' | 'simulators'>[];
  readonly entries: AsyncIterable<ReportEntry>;
}

const PROGRESS_INTERVAL_MS = 2000;

export const audit = withKubeconfig(
  withJudging(
    command('audit', 'Judge what is already in a cluster, and change nothing', [
      'audit --kubeconfig ~/.kube/config --output html > audit.html',
      'audit --context prod --cluster prod --against proposed.yaml',
      'audit --all-clusters --output html > fleet.html',
      'audit --all-clusters --draft-exemptions draft.yaml --expires-in 60d',
    ]),
    AUDIT_FORMATS,
  ),
  'the cluster to read (default: $KUBECONFIG, then ~/.kube/config)',
)
  .option('-n, --namespace <name>', 'only this namespace (default: the whole cluster)')
  .addOption(
    new Option('--all-clusters', 'every entry of `clusters`, each through its `context`').conflicts(
      ['cluster', 'context'],
    ),
  )
  .option('--draft-exemptions <file>', "write a copy of the config that exempts today's violators")
  .addOption(durationOption('--expires-in <duration>', 'how long those exemptions last', '30d'))
  .action(async (options: Options) => {
    const { output, against, allClusters, draftExemptions } = options;
    if (output === 'policyreport' && against)
      throw new Error(
        'a policy report holds verdicts, not changes; drop --against, or choose another --output',
      );
    if (draftExemptions === undefined && audit.getOptionValueSource('expiresIn') === 'cli')
      throw new Error('--expires-in applies only with --draft-exemptions');
    const deployments = await deploymentsFrom(options);
    const [current, latest = current] = deployments;
    const { clusters, entries } = (allClusters ? auditOfAll : auditOfOne)(deployments, options);
    const scope = scopeOf(current.name, clusters);
    // Imported late: it loads its draft synchronously, and so brings every engine with it.
    const drafter =
      draftExemptions === undefined
        ? undefined
        : (await import('../drafting.ts')).exemptionDrafter(
            draftExemptions,
            latest,
            scope,
            options,
          );
    const simulators = clusters.flatMap((cluster) => cluster.simulators);
    const format = AUDIT_FORMATS[output]({ ...headingOf('audit', simulators, options), scope });
    const summary = await report(drafter?.watching(entries) ?? entries, format, options);
    drafter?.write(summary);
  });

function auditOfOne(deployments: Deployments, options: Options): Audit {
  const { cluster: entry, simulators } = simulatorsFrom(options, deployments);
  const { namespace } = options;
  async function* entries() {
    const cluster = await openKubeconfig(inContextOf(entry, options));
    if (await lacksNamespace(cluster, namespace))
      throw new Error(`there is no namespace ${JSON.stringify(namespace)}`);
    yield* auditCluster(cluster, { simulators, namespace, onPage: progress('') });
  }
  return { clusters: [{ name: entry.name, simulators }], entries: entries() };
}

function auditOfAll(deployments: Deployments, options: Options): Audit {
  const clusters = fleetFrom(deployments, options).map((cluster) => ({
    ...cluster,
    onPage: progress(`${cluster.name}: `),
  }));
  return { clusters, entries: auditFleet(clusters, options.namespace) };
}

function scopeOf(deployment: string, clusters: Audit['clusters']): AuditScope {
  return {
    deployment,
    time: new Date(),
    clusters: clusters.map(({ name, simulators }) => {
      const titles = simulators.flatMap(({ policies }) => policies.map(labelOf).map(titleOf));
      return { name, policies: [...new Set(titles)] };
    }),
  };
}

/** A line for each kind, and then one every so often: it reads the same in a CI log. */
function progress(prefix: string) {
  let last = { kind: '', at: 0 };
  return ({ kind, objects }: { kind: string; objects: number }) => {
    if (objects === 0 || (kind === last.kind && Date.now() - last.at < PROGRESS_INTERVAL_MS))
      return;
    last = { kind, at: Date.now() };
    tell(`${prefix}${kind}: ${objects} judged so far`);
  };
}
