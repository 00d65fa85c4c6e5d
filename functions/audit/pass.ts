import type { JudgingJobContext } from '../../shared/policy/context.ts';
import { subjectOf } from '../../shared/review/request.ts';
import { admit } from '../../shared/simulator/admit.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { scan } from '../../shared/simulator/scan.ts';
import { Tally } from '../../shared/simulator/tally.ts';
import { listedResources } from './access.ts';

interface Params {
  readonly resources?: readonly string[];
  readonly maxFindings: number;
}

const MAX_LOGGED_VIOLATIONS = 20;

/** Logs each finding and a summary, and publishes the totals. It rejects if they are incomplete. */
export async function auditOnce(context: JudgingJobContext<Params>): Promise<void> {
  const { policies, leftOut, cluster, transport, watchdog, place, params, signal, log, measure } =
    context;
  const simulator = readingCluster(
    { place, policies, watchdog, requesterUnknown: true },
    transport,
  );
  const tally = new Tally();
  const problems = new Map<string, string>();
  let findings = 0;

  function record(result: Result, subject: object) {
    const { function: name, verdict, violations, warnings, reason, unanswered } = result;
    if (unanswered === 'outage') problems.set(name, `${name}: ${reason}`);
    if (verdict === 'pass' || (verdict === 'skip' && !unanswered)) return;
    if (++findings > params.maxFindings) return;
    const shown = violations.slice(0, MAX_LOGGED_VIOLATIONS);
    log('finding', { ...subject, function: name, verdict, violations: shown, warnings, reason });
  }

  const within = listedResources(policies, params.resources);
  const onProblem = (message: string) => void problems.set(message, message);
  for await (const { request, isTurnOf } of scan(cluster, { policies, within, onProblem })) {
    signal.throwIfAborted();
    const { kind, metadata = {} } = subjectOf(request);
    const { results } = await admit({ ...simulator, policies: policies.filter(isTurnOf) }, request);
    tally.add(results);
    for (const result of results) {
      record(result, { kind, namespace: metadata.namespace, name: metadata.name });
    }
  }

  log('summary', {
    objects: tally.objects,
    functions: Object.fromEntries(tally.byFunction),
    findingsNotLogged: Math.max(0, findings - params.maxFindings),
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
