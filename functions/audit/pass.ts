import { ownValue } from '../../shared/index.ts';
import type { BuiltInJobContext } from '../../shared/policy/run-job.ts';
import type { DeployedPolicy } from '../../shared/simulator/auditing-job.ts';
import { admit } from '../../shared/simulator/chain.ts';
import { liveSetting } from '../../shared/simulator/live-setting.ts';
import type { Outcome } from '../../shared/simulator/outcome.ts';
import { scan } from '../../shared/simulator/scan.ts';
import { Tally } from '../../shared/simulator/tally.ts';
import { listedResources } from './access.ts';

interface Params {
  readonly resources: readonly string[];
  readonly maxFindings: number;
}

const MAX_LOGGED_VIOLATIONS = 20;

/** Logs each finding and a summary, and publishes the totals. It rejects if they are incomplete. */
export async function auditOnce(
  policies: readonly DeployedPolicy[],
  leftOut: readonly string[],
  { cluster, transport, place, params, signal, log, measure }: BuiltInJobContext<Params>,
): Promise<void> {
  const hooks = policies.map((policy) => ({
    ...policy,
    mode: ownValue(policy.modes, place.cluster) ?? 'off',
  }));
  const setting = { ...liveSetting(place, transport), requesterUnknown: true };
  const tally = new Tally();
  const problems = new Map<string, string>();
  let findings = 0;

  function record(outcome: Outcome, subject: object) {
    const { function: name, verdict, violations, warnings, reason, unanswered } = outcome;
    if (unanswered === 'outage') problems.set(name, `${name}: ${reason}`);
    if (verdict === 'pass' || (verdict === 'skip' && !unanswered)) return;
    if (++findings > params.maxFindings) return;
    const shown = violations.slice(0, MAX_LOGGED_VIOLATIONS);
    log('finding', { ...subject, function: name, verdict, violations: shown, warnings, reason });
  }

  const within = listedResources(policies, params.resources);
  const onProblem = (message: string) => void problems.set(message, message);
  for await (const { request, isTurnOf } of scan(cluster, { hooks, within, onProblem })) {
    signal.throwIfAborted();
    const { kind, metadata } = request.object;
    const { outcomes } = await admit(hooks.filter(isTurnOf), request, setting);
    tally.add(outcomes);
    for (const outcome of outcomes) {
      record(outcome, { kind, namespace: metadata.namespace, name: metadata.name });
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
