import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import { Namespace } from '../../shared/kubernetes/resources.ts';
import { subjectOf } from '../../shared/review/request.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import { type ScanOptions, scan } from '../../shared/simulator/scan.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import type { Problem } from '../problems.ts';
import type { ReportEntry } from '../report/format.ts';
import { entriesFor } from './judge.ts';
import { workloadFinder } from './workloads.ts';

export interface AuditOptions extends Pick<ScanOptions, 'namespace' | 'onPage'> {
  /** Of the config and, to list what would flip, of the one that would replace it. */
  readonly simulators: readonly Simulator[];
}

/** A list in a namespace that does not exist is empty, and would pass for a clean one. */
export async function lacksNamespace(
  { client }: Pick<Kubeconfig, 'client'>,
  name: string | undefined,
): Promise<boolean> {
  return name !== undefined && !(await client.get(Namespace, { name }).catch(() => 'unknown'));
}

/** Judges each stored object as if it were created now, holding one page in memory at a time. */
export async function* auditCluster(
  { client, transport }: Pick<Kubeconfig, 'client' | 'transport'>,
  { simulators, ...options }: AuditOptions,
): AsyncGenerator<ReportEntry> {
  const problems: Problem[] = [];
  const live = simulators.map((one) =>
    readingCluster({ ...one, requesterUnknown: true }, transport),
  );
  const stored = scan(client, {
    ...options,
    policies: simulators.flatMap(({ policies }) => policies),
    onProblem: (message) => problems.push({ message }),
  });
  const workloadOf = workloadFinder(client, options.namespace);
  for await (const { request, judgesAmong } of stored) {
    const judges = live.map((one) => ({ ...one, policies: judgesAmong(one.policies) }));
    const { metadata = {} } = subjectOf(request);
    const origin = {
      stored: { apiVersion: apiVersionOf(request.kind), uid: metadata.uid },
      workload: await workloadOf(request.kind, metadata),
    };
    for (const entry of await entriesFor(request, judges, live)) {
      yield 'results' in entry ? { ...entry, ...origin } : entry;
    }
  }
  yield* problems;
}
