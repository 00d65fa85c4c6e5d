// A rule fires when its trigger is written, and a job sees only what is stored. So each rule has a
// ConfigMap in the cluster. `install` creates it, which dates the rule by the API server's clock,
// and the job notes in it which writes it has dealt with.
import * as z from 'zod/mini';
import type { ClusterWriter } from '../../../cluster/client.ts';
import { ownValue } from '../../../json/values.ts';
import type { KubernetesObject } from '../../../kubernetes/resource.ts';
import { ConfigMap } from '../../../kubernetes/resources.ts';
import type { GeneratorPlan } from './generator.ts';
import { digestOf, RULE_ANNOTATION, RULE_LABEL } from './marks.ts';

/** Covers the difference between the clocks, and a write that was stamped before it was stored. */
const OVERLAP_MS = 120_000;
/** Of each list, which keeps the record far below the size of a ConfigMap. */
const MOST_ENTRIES = 3000;

const notes = z.object({
  /** Every write up to this instant has been dealt with. */
  upTo: z.number(),
  /** Later writes that have been too: the time of each, by its trigger's UID. */
  done: z.array(z.tuple([z.string(), z.number()])),
  /** The UIDs of triggers that the rule applies to, whatever their times say. */
  owed: z.array(z.string()),
  /** A whole pass has covered the triggers that are older than the rule. */
  existing: z.boolean(),
});

export function recordNameOf({ id }: GeneratorPlan) {
  return { namespace: 'kube-system', name: `gatehouse-generate-${digestOf(id)}` };
}

export function emptyRecordOf(plan: GeneratorPlan): KubernetesObject {
  const labels = { [RULE_LABEL]: digestOf(plan.id) };
  const metadata = { ...recordNameOf(plan), labels, annotations: { [RULE_ANNOTATION]: plan.id } };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata };
}

export type RuleRecord = Awaited<ReturnType<typeof openRecord>>;

export async function openRecord(cluster: ClusterWriter, plan: GeneratorPlan, maker: string) {
  const openedAt = Date.now();
  const name = recordNameOf(plan);
  const stored = await cluster.get(ConfigMap, name);
  if (!stored) {
    throw new Error(
      `ConfigMap ${name.namespace}/${name.name} is missing; run \`gatehouse install\``,
    );
  }
  const since = Date.parse(stored.metadata.creationTimestamp ?? '');
  const text = ownValue(stored.data, maker);
  const before = text ? notes.parse(JSON.parse(text)) : undefined;
  const owesExisting = plan.generateExisting && !before?.existing;
  const done = new Map(before?.done);
  const owed = new Set(before?.owed);
  // A synchronized rule looks at all of its triggers in every pass.
  const upTo = before && !plan.synchronize ? before.upTo : since;

  return {
    /** When the rule was installed. */
    since,
    upTo,
    owesExisting,
    done,
    owed,
    /** `seen` holds the UID of every trigger, after a whole pass that reached its end. */
    async save(seen?: ReadonlySet<string>): Promise<void> {
      const reached = seen && !plan.synchronize ? Math.max(upTo, openedAt - OVERLAP_MS) : upTo;
      const isNeeded = ([, time]: [string, number]) => time > reached || (owesExisting && !seen);
      const after: z.output<typeof notes> = {
        upTo: reached,
        done: [...done].filter(isNeeded).slice(-MOST_ENTRIES),
        owed: [...owed].filter((uid) => seen?.has(uid) ?? true).slice(-MOST_ENTRIES),
        existing: plan.generateExisting && (!owesExisting || seen !== undefined),
      };
      const data = { [maker]: JSON.stringify(after) };
      if (data[maker] !== text) await cluster.patch(ConfigMap, name, { data });
    },
  };
}
