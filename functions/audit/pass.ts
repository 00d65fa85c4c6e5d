import type { JudgingJobContext } from '../../shared/policy/context.ts';
import type { ClusterPolicy } from '../../shared/policy/deployed.ts';
import { identityOf, labelOf, titleOf } from '../../shared/policy/label.ts';
import { subjectOf } from '../../shared/review/request.ts';
import { admit } from '../../shared/simulator/admit.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { scan } from '../../shared/simulator/scan.ts';
import { Tally } from '../../shared/simulator/tally.ts';
import { listedResources } from './access.ts';
import { type FindingLimits, Findings } from './findings.ts';

interface Params extends FindingLimits {
  readonly resources?: readonly string[];
}

/** Logs each finding and a summary, and publishes the totals. It rejects if they are incomplete. */
export async function auditOnce(context: JudgingJobContext<Params>): Promise<void> {
  const { policies, leftOut, cluster, transport, watchdog, place, params, signal, log, measure } =
    context;
  const simulator = readingCluster(
    { place, policies, watchdog, meetsConditions: context.meetsConditions, requesterUnknown: true },
    transport,
    signal,
  );
  const tally = new Tally();
  const findings = new Findings(log, params);
  const problems = new Map<string, string>();

  const within = listedResources(policies, params.resources);
  const onProblem = (message: string) => void problems.set(message, message);
  for await (const { request, judgesAmong } of scan(cluster, { policies, within, onProblem })) {
    signal.throwIfAborted();
    const judges = { ...simulator, policies: judgesAmong(policies) };
    const { results } = await simulator.afterSharedReads(() => admit(judges, request));
    tally.add(results);
    for (const result of results) {
      findings.add(result, subjectOf(request));
      if (!isOutage(result, policies)) continue;
      problems.set(titleOf(result), `${titleOf(result)}: ${result.reason}`);
    }
  }

  log('summary', {
    objects: tally.objects,
    functions: Object.fromEntries(tally.byFunction),
    findingsNotLogged: findings.notLogged,
    leftOut,
  });
  // Totals of a part of the cluster would look like an improvement on a graph.
  if (problems.size > 0) throw new Error([...problems.values()].join('; '));
  measure({
    AuditObjects: tally.objects,
    AuditDenials: tally.total.deny,
    AuditWarnings: tally.total.warn,
    AuditSkips: tally.total.skip,
  });
}

/**
 * A policy that reads nothing and runs out of time was held up by the object. That is a finding,
 * and must not cost the rest of the cluster its totals.
 */
function isOutage(result: Result, policies: readonly ClusterPolicy[]): boolean {
  if (result.unanswered !== 'outage') return false;
  const reads = policies.some(
    (one) =>
      identityOf(labelOf(one)) === identityOf(result) && one.bound.declaration.access?.length,
  );
  return reads || !result.reason?.includes('passed its deadline');
}
