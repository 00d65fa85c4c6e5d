import { describeError } from '../../shared/errors/describe.ts';
import { auditCluster } from '../check/audit.ts';
import { simulatorOf } from '../check/simulator.ts';
import type { Deployment } from '../config/deployment.ts';
import { loadDeployment } from '../config/load.ts';
import { describeProblem } from '../problems.ts';
import { auditTextFormat } from '../report/audit-text.ts';
import { writeReport } from '../report/write.ts';
import type { RolloutOptions } from '../rollout/roll-out.ts';
import { loadSaved, type SavedSources } from '../rollout/saved-sources.ts';
import { policyWatchdog } from './stall-guard.ts';
import { output, print } from './terminal.ts';

/** Shows, for a cluster, the verdicts on its stored objects that `next` would flip. */
export function flipsShower(
  next: Deployment,
  { flips, from }: { flips: boolean; from?: string },
  scratchDir: string,
): RolloutOptions['showFlips'] {
  if (!flips) return async () => {};
  const watchdog = policyWatchdog();
  const given = from === undefined ? undefined : loadDeployment(from);
  const loaded = new WeakMap<SavedSources, Deployment | undefined>();

  function earlier(saved: SavedSources | undefined): Deployment | undefined {
    if (given || !saved) return given;
    try {
      if (!loaded.has(saved)) loaded.set(saved, loadSaved(saved, scratchDir));
    } catch (error) {
      loaded.set(saved, undefined);
      print(`warning: the last rollout's config no longer loads: ${describeError(error)}`);
    }
    return loaded.get(saved);
  }

  return async ({ entry, kubeconfig, installation: { report } }, saved) => {
    const simulators = [earlier(saved), next].flatMap((deployment) => {
      const cluster = deployment?.clusters.find(({ name }) => name === entry.name);
      return deployment && cluster ? { ...simulatorOf(deployment, cluster), watchdog } : [];
    });
    const compares = simulators.length > 1;
    report(
      compares
        ? 'the verdicts that would flip'
        : 'no earlier config is known to compare with, so these are all the objections to what it holds',
    );
    const heading = {
      command: 'audit',
      subject: '',
      compares,
      verbose: false,
      warnings: [],
    } as const;
    const entries = auditCluster(kubeconfig, { simulators });
    const { problems } = await writeReport(entries, auditTextFormat(heading), output);
    for (const problem of problems) report(`warning: ${describeProblem(problem)}`);
  };
}
