// The objects of one generator: those that it has made, and those that it wants.
import { ownValue } from '../../../json/values.ts';
import { type KubernetesObject, kindOf, type UnknownObject } from '../../../kubernetes/resource.ts';
import { creatable } from './copy.ts';
import type { GeneratorPlan } from './generator.ts';
import { isMadeBy, isOriginal, keyOf, MAKER_LABEL, marked, TRIGGER_LABEL } from './marks.ts';
import { describeFailure, Misplaced, type Pass } from './pass.ts';
import { covers } from './served.ts';
import { create, restore, type Wanted } from './write.ts';

export async function listMade(pass: Pass, plan: GeneratorPlan, selector: string) {
  const made = new Map<string, Wanted>();
  const labelSelector = `${MAKER_LABEL}=${pass.maker},${selector}`;
  for (const { resource: declared, namespace } of plan.makes) {
    for (const resource of await pass.findServed(declared)) {
      const options = { namespace, labelSelector, withoutManagedFields: true };
      for (const object of await pass.cluster.list(resource, options)) {
        if (isOriginal(object))
          made.set(keyOf(object), { resource, object: object as UnknownObject });
      }
    }
  }
  return made;
}

export function triggerMarkOn({ object }: Wanted): string | undefined {
  return ownValue(object.metadata.labels, TRIGGER_LABEL);
}

/** Finds an object's resource, and holds it to what the generator declared. */
export async function place(
  pass: Pass,
  plan: GeneratorPlan,
  generated: UnknownObject,
  trigger: KubernetesObject,
): Promise<Wanted> {
  const type = kindOf(generated);
  const declared = plan.makes.find(({ resource }) => covers(resource, type));
  const [resource] = declared ? await pass.findServed({ ...declared.resource, ...type }) : [];
  if (!resource) {
    const problem = declared ? 'the cluster does not serve' : 'the rule does not name the kind of';
    throw new Misplaced(`${problem} ${keyOf(generated)}`);
  }
  const object = creatable(generated);
  if (resource.scope === 'Cluster') object.metadata.namespace = undefined;
  const { name, namespace } = object.metadata;
  if (!name) throw new Misplaced(`a ${type.kind} has no name`);
  if (!namespace && resource.scope !== 'Cluster') {
    throw new Misplaced(`${keyOf(object)} has no namespace`);
  }
  if (plan.namespace !== undefined && namespace !== plan.namespace) {
    throw new Misplaced(`${keyOf(object)} is outside the policy's namespace`);
  }
  return { resource, object: marked(object, pass.maker, plan, trigger) };
}

/** `listed` is the stored object, if its labels are still the generator's. */
export async function put(pass: Pass, plan: GeneratorPlan, wanted: Wanted, listed?: Wanted) {
  const { cluster } = pass;
  const { name = '', namespace } = wanted.object.metadata;
  const log = (message: string) =>
    pass.log(message, { rule: plan.id, object: keyOf(wanted.object) });
  if (pass.isExempt(wanted.object)) return log('not generated, because it is exempt');
  const stored = plan.synchronize
    ? (listed?.object ?? (await cluster.get(wanted.resource, { name, namespace })))
    : undefined;
  if (!stored) {
    log((await create(cluster, wanted)) ? 'generated' : 'left alone, because it exists');
  } else if (!isMadeBy(stored, pass.maker, plan)) {
    log('left alone, because this rule did not make it');
  } else if (!stored.metadata.deletionTimestamp && (listed || !isForAnother(stored, wanted))) {
    const isChanged = await restore(cluster, wanted, stored as UnknownObject, plan.serverSideApply);
    if (isChanged) log('synchronized');
  }
}

function isForAnother({ metadata }: KubernetesObject, { object }: Wanted): boolean {
  const trigger = ownValue(metadata.annotations, TRIGGER_LABEL);
  return trigger !== undefined && trigger !== object.metadata.annotations?.[TRIGGER_LABEL];
}

export async function remove(pass: Pass, plan: GeneratorPlan, { resource, object }: Wanted) {
  if (object.metadata.deletionTimestamp || pass.isExempt(object)) return;
  try {
    await pass.cluster.delete(resource, object.metadata);
    pass.log('deleted', { object: keyOf(object) });
  } catch (error) {
    pass.log('not deleted', { object: keyOf(object), reason: describeFailure(error, plan) });
  }
}
