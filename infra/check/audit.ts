import { admit } from '../../shared/simulator/chain.ts';
import { withServerDefaults } from '../../shared/simulator/defaults.ts';
import { liveSetting } from '../../shared/simulator/live-setting.ts';
import { type ScanOptions, scan } from '../../shared/simulator/scan.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import type { Problem } from '../problems.ts';
import { type Finding, type Judge, judge } from './judge.ts';
import type { Panel } from './panel.ts';

export interface AuditOptions extends Pick<ScanOptions, 'namespace' | 'onPage'> {
  /** The config and, to list what would flip, the one that would replace it. */
  readonly panels: readonly Panel[];
}

/** Judges each stored object as if it were created now, holding one page in memory at a time. */
export async function* auditCluster(
  { client, transport }: Pick<Kubeconfig, 'client' | 'transport'>,
  { panels, ...options }: AuditOptions,
): AsyncGenerator<Finding> {
  const problems: Problem[] = [];
  const sittings = panels.map(({ place, hooks }) => ({
    hooks,
    setting: { ...liveSetting(place, transport), requesterUnknown: true },
  }));
  const stored = scan(client, {
    ...options,
    hooks: panels.flatMap(({ hooks }) => hooks),
    onProblem: (message) => problems.push({ message }),
  });
  for await (const { request, isTurnOf } of stored) {
    const judges = sittings.map(({ hooks, setting }): Judge => {
      return (creation) => admit(hooks.filter(isTurnOf), creation, setting, withServerDefaults);
    });
    yield* judge(judges, request);
  }
  yield* problems;
}
