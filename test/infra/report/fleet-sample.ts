import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { AUDIT_FORMATS, writeReport } from '../../../infra/report/write.ts';

export const TIME = new Date('2030-01-31T12:00:00Z');

export const resultOf = (name, verdict, message = 'is true; remove it', more = {}) => ({
  function: name,
  verdict,
  violations: ['deny', 'warn'].includes(verdict) ? [{ field: 'spec.hostPID', message }] : [],
  ...more,
});

export function podOf(cluster, [namespace, owner, name], results) {
  const workload = owner && { kind: 'Deployment', name: owner };
  const stored = { apiVersion: 'v1', uid: `uid-${name}` };
  const unjudged = results.filter(({ unanswered }) => unanswered);
  return { cluster, kind: 'Pod', namespace, name, stored, workload, results, unjudged };
}

/** The report of an audit that met these entries. `clusters` gives the policies that are on in each. */
export async function auditReport(output, clusters, entries, more = {}) {
  const scope = {
    deployment: 'platform',
    time: TIME,
    clusters: Object.entries(clusters).map(([name, policies]) => ({ name, policies })),
  };
  const heading = { command: 'audit', subject: 'gatehouse.yaml', warnings: [], scope, ...more };
  const stream = new PassThrough();
  const written = text(stream);
  await writeReport(entries, AUDIT_FORMATS[output](heading), stream);
  stream.end();
  return written;
}

/** Ten clusters and five policies, with `count` denials of which no two share a row or a message. */
export function largeReport(count) {
  const policies = ['a', 'b', 'c', 'd', 'e'].map((letter) => `policy-${letter}`);
  const clusters = Array.from({ length: 10 }, (_, at) => [`cluster-${at}`, policies]);
  const entries = Array.from({ length: count }, (_, at) =>
    podOf(
      `cluster-${at % 10}`,
      [`team-${at % 499}`, `app-${at}`, `app-${at}-5d8f7-x2x4z`],
      [resultOf(policies[Math.floor(at / 10) % 5], 'deny', `"nginx:${at}" is not allowed here`)],
    ),
  );
  return auditReport('html', Object.fromEntries(clusters), entries);
}
