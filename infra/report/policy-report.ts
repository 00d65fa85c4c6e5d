import { createHash } from 'node:crypto';
import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { CLUSTER_LABEL, ownerLabels } from '../manifests/ownership.ts';
import { describeProblem } from '../problems.ts';
import { clipped } from './bounds.ts';
import { visible, visibleLines, yaml } from './escape.ts';
import {
  type AuditScope,
  type Format,
  type Heading,
  type ReportedObject,
  remarksOf,
} from './format.ts';

const API_VERSION = 'wgpolicyk8s.io/v1alpha2';
const OUTCOMES = { deny: 'fail', warn: 'warn', skip: 'skip', pass: 'pass' } as const;
/** Under a policy on every kind, each audit would otherwise report on the reports of the last. */
const REPORT_GROUPS = /^(wgpolicyk8s|openreports)\.io\//;

/** The Policy Working Group's reports, one for each object, so that none grows with its namespace. */
export function policyReportFormat({ scope }: Heading): Format {
  if (!scope) throw new Error('only an audit gives policy reports');
  return {
    start: '',
    add: (object) =>
      object.results.length === 0 || REPORT_GROUPS.test(object.stored?.apiVersion ?? '')
        ? ''
        : `---\n${yaml(reportOf(object, scope))}`,
    end: ({ problems }) =>
      problems.map((problem) => `# not judged: ${visible(describeProblem(problem))}\n`).join(''),
  };
}

function reportOf(object: ReportedObject, { deployment, clusters, time }: AuditScope) {
  const { kind, namespace, name, stored, workload, cluster = clusters[0]?.name } = object;
  // RBAC allows control characters in a name, and a server-side apply does not.
  const reference = { apiVersion: stored?.apiVersion, kind, name: visible(name), uid: stored?.uid };
  const digest = createHash('sha256')
    .update(JSON.stringify([reference, namespace]))
    .digest('hex');
  const results = object.results.map((result) => ({
    source: 'gatehouse',
    policy: titleOf(result),
    category: result.origin?.kind,
    result: outcomeOf(result),
    message: messageOf(result),
    scored: true,
    timestamp: { seconds: Math.floor(time.getTime() / 1000), nanos: 0 },
    properties: { cluster, workload: workload && visible(`${workload.kind}/${workload.name}`) },
  }));
  const counts = ['pass', 'fail', 'warn', 'error', 'skip'].map((outcome) => [
    outcome,
    results.filter(({ result }) => result === outcome).length,
  ]);
  return {
    apiVersion: API_VERSION,
    kind: namespace ? 'PolicyReport' : 'ClusterPolicyReport',
    metadata: {
      name: `${deployment}-${digest.slice(0, 32)}`,
      namespace,
      labels: { ...ownerLabels(deployment), [CLUSTER_LABEL]: cluster },
      // The garbage collector then deletes a report with its object, or at once if the name is off.
      ownerReferences:
        reference.uid && reference.name === name && !name.endsWith('…') ? [reference] : undefined,
    },
    scope: { ...reference, namespace },
    summary: Object.fromEntries(counts),
    results,
  };
}

function outcomeOf({ verdict, unanswered }: Result): string {
  const hasFailed = verdict === 'skip' ? unanswered : unanswered === 'crash';
  return hasFailed ? 'error' : OUTCOMES[verdict];
}

function messageOf(result: Result): string | undefined {
  const remarks = remarksOf(result).map(({ text }) => text);
  return clipped(visibleLines(remarks.join('\n'))) || undefined;
}
