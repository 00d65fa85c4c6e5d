import type { KubernetesObject, Resource } from '../../../kubernetes/resource.ts';
import type { Change } from '../../../policy/change.ts';
import type { GeneratorPlan } from './generator.ts';
import type { Pass } from './pass.ts';
import { covers } from './served.ts';
import type { Trigger } from './triggers.ts';

/** Every trigger a page at a time or, with `named`, only those. */
export async function* findTriggers(
  pass: Pass,
  plan: GeneratorPlan,
  named?: readonly Change[],
): AsyncGenerator<Trigger[]> {
  for (const declared of plan.triggers) {
    for (const served of await pass.findServed(declared)) {
      const { operations, subresource } = declared;
      const changes = (pass.changes ?? []).filter((change) => covers(served, change));
      const triggerOf = (object: KubernetesObject): Trigger => ({
        object,
        resource: { ...served, operations, subresource },
        wokenBy: changes
          .filter((change) => names(change, object))
          .map(({ operation }) => operation),
      });
      const pages = named
        ? [await getEach(pass, plan, served, named)]
        : pass.cluster.pages(served, { namespace: plan.namespace, outlastSnapshot: true });
      for await (const page of pages) yield page.map(triggerOf);
    }
  }
}

function names({ name, namespace }: Change, { metadata }: KubernetesObject): boolean {
  return name === metadata.name && namespace === metadata.namespace;
}

async function getEach(
  pass: Pass,
  plan: GeneratorPlan,
  served: Resource,
  named: readonly Change[],
) {
  const distinct = new Map(
    named
      .filter((change) => covers(served, change))
      .filter(({ namespace }) => namespace === (plan.namespace ?? namespace))
      .map((change) => [`${change.namespace}/${change.name}`, change]),
  );
  const found = await Promise.all(
    [...distinct.values()].map((one) => pass.cluster.get(served, one)),
  );
  return found.filter((object) => object !== undefined);
}

/** The triggers that a wake is about, or `undefined` if all of them need a look. */
export function focusOf(changes: readonly Change[] | undefined, plan: GeneratorPlan) {
  const named = changes?.filter((change) => plan.triggers.some((kind) => covers(kind, change)));
  if (!changes || !named || named.some(({ name }) => name === '')) return undefined;
  if (!plan.synchronize) return named;
  const isSource = ({ namespace, name, ...type }: Change) =>
    plan.sources.some(
      (source) =>
        covers(source.resource, type) &&
        (source.namespace ?? namespace) === namespace &&
        (source.name ?? name) === name,
    );
  const mayBeMade = ({ operation, ...type }: Change) =>
    operation !== 'CREATE' && plan.makes.some(({ resource }) => covers(resource, type));
  const isWide = changes.some((change) => isSource(change) || mayBeMade(change));
  return isWide || named.some(({ operation }) => operation === 'DELETE') ? undefined : named;
}
