import { readingCluster } from '../../shared/simulator/live.ts';
import { type ScanOptions, scan } from '../../shared/simulator/scan.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import type { Problem } from '../problems.ts';
import type { ReportEntry } from '../report/format.ts';
import { entriesFor } from './judge.ts';

export interface AuditOptions extends Pick<ScanOptions, 'namespace' | 'onPage'> {
  /** Of the config and, to list what would flip, of the one that would replace it. */
  readonly simulators: readonly Simulator[];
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
  for await (const { request, judgesAmong } of stored) {
    const judges = live.map((one) => ({ ...one, policies: judgesAmong(one.policies) }));
    yield* await entriesFor(request, judges, live);
  }
  yield* problems;
}
