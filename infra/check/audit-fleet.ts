import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describeError } from '../../shared/errors/describe.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { forEachAtOnce } from '../at-once.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import type { ReportEntry } from '../report/format.ts';
import { type AuditOptions, auditCluster, lacksNamespace } from './audit.ts';

/** Each holds a page of objects in memory. */
const CLUSTERS_AT_ONCE = 8;

export interface AuditedCluster extends Pick<AuditOptions, 'onPage'> {
  readonly name: string;
  readonly simulators: readonly Simulator[];
  open(): Promise<Pick<Kubeconfig, 'client' | 'transport'>>;
}

/** The audits of several clusters, mingled as they come. Whatever stops one is a problem of that one. */
export async function* auditFleet(
  clusters: readonly AuditedCluster[],
  namespace?: string,
): AsyncGenerator<ReportEntry> {
  const mingled = new PassThrough({ objectMode: true });
  const lacking = new Set<string>();
  const noSuchNamespace = `there is no namespace ${JSON.stringify(namespace)}`;

  async function* entriesOf({
    name,
    open,
    ...options
  }: AuditedCluster): AsyncGenerator<ReportEntry> {
    try {
      const cluster = await open();
      if (await lacksNamespace(cluster, namespace)) lacking.add(name);
      else yield* auditCluster(cluster, { ...options, namespace });
    } catch (error) {
      yield { message: describeError(error) };
    }
  }

  void forEachAtOnce(CLUSTERS_AT_ONCE, clusters, async (cluster) => {
    for await (const entry of entriesOf(cluster)) {
      if (mingled.destroyed) return;
      await new Promise((taken) => mingled.write(inCluster(cluster.name, entry), taken));
      // Or a page of this cluster would use up the deadline of a policy that is reading another.
      await nextTurn();
    }
  }).then(() => mingled.end());
  yield* mingled;

  // Few namespaces are in every cluster, but one that is in none is a slip.
  if (lacking.size === clusters.length) yield { message: `${noSuchNamespace} in any cluster` };
  else yield* [...lacking].map((name) => ({ reason: `${name}: ${noSuchNamespace}` }));
}

function inCluster(cluster: string, entry: ReportEntry): ReportEntry {
  const named = { ...entry, cluster };
  return 'message' in named ? { ...named, message: `${cluster}: ${named.message}` } : named;
}
