import { accountNamespace } from '../../../cluster/identity.ts';
import { distinct } from '../../../json/distinct.ts';
import type { KubernetesObject } from '../../../kubernetes/resource.ts';
import { defineJob, type ScheduledJob } from '../../../policy/define.ts';
import { listMade, remove } from './downstream.ts';
import type { Generator } from './generator.ts';
import { digestOf, GOES_WITH_RULE_LABEL, makerOf, RULE_LABEL } from './marks.ts';
import { accessOf, wakeRulesOf } from './needs.ts';
import { describeFailure, forEachInTime, type Pass } from './pass.ts';
import { reconcile } from './reconcile.ts';
import { emptyRecordOf } from './record.ts';
import { servedIn } from './served.ts';

/** Of a pass's time, what is kept back for the writes under way and for the records. */
const RESERVED_SHARE = 0.15;

/** The one job of a folder that makes what its generators ask for. */
export function generateJob(generators: readonly Generator[]): ScheduledJob {
  return defineJob({
    description: 'Creates the objects that policies generate, and keeps the synchronized ones so.',
    everyMinutes: 5,
    access: distinct(generators.flatMap(accessOf)),
    aws: distinct(generators.flatMap(({ aws = [] }) => aws)),
    wakeOn: distinct(generators.flatMap(wakeRulesOf)),
    prerequisites: generators.map(emptyRecordOf),
    async run(context) {
      // It holds the functions' tokens, which a rule that binds a role everywhere would hand out.
      const home = accountNamespace(context.place.deployment);
      const pass: Pass = {
        ...context,
        isExempt: (object) => namespaceAround(object) === home || context.isExempt(object),
        makes: generators.flatMap(({ makes }) => makes),
        maker: makerOf(context.place),
        findServed: servedIn(context.cluster),
      };
      const reservedMs = context.remainingMs() * RESERVED_SHARE;
      const failures: string[] = [];
      // In their order, since one may make the namespace or the account that the next one needs.
      for (const [at, generator] of generators.entries()) {
        const left = generators.length - at;
        const shareMs = (context.remainingMs() - reservedMs) / Math.min(left, 2);
        const endsAt = Date.now() + shareMs;
        const isLate = () => Date.now() > endsAt;
        try {
          if (!context.changes) await removeOrphans(pass, generator, generators, isLate);
          const isFinished = await reconcile(pass, generator, isLate);
          if (!isFinished) failures.push(`${generator.id}: it ran out of time`);
        } catch (error) {
          failures.push(`${generator.id}: ${describeFailure(error, generator)}`);
        }
      }
      if (failures.length > 0) throw new Error(failures.join('; '));
    },
  });
}

/** What a removed rule made. The job's RBAC reaches only the kinds that another rule still keeps. */
async function removeOrphans(
  pass: Pass,
  generator: Generator,
  all: readonly Generator[],
  isLate: () => boolean,
): Promise<void> {
  if (!generator.synchronize) return;
  const rules = all.map(({ id }) => digestOf(id));
  const orphans = await listMade(
    pass,
    generator,
    `${GOES_WITH_RULE_LABEL},${RULE_LABEL} notin (${rules})`,
  );
  await forEachInTime([...orphans.values()], isLate, (made) => remove(pass, generator, made));
}

function namespaceAround({ apiVersion, kind, metadata }: Partial<KubernetesObject>) {
  return apiVersion === 'v1' && kind === 'Namespace' ? metadata?.name : metadata?.namespace;
}
