import { copyJson } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import type { MutateContext } from '../../policy/context.ts';
import { defineMutator } from '../../policy/define.ts';
import { engineSet } from '../../policy/loaded.ts';
import type { Extensions } from '../model/extensions.ts';
import type { LoadedPolicy } from '../model/policy.ts';
import type { PolicyResult } from '../model/result.ts';
import { compilePolicy } from '../rules/apply-policy.ts';
import { controllerKindsOf } from '../rules/autogen.ts';
import { type DeployedRules, errorOf, judging, keyOf } from './deployed.ts';

type Context = MutateContext<KubernetesObject, unknown>;

export function mutatorsOf(all: readonly DeployedRules[], extensions: Extensions) {
  return engineSet(
    all.map((deployed) => {
      const { policy, declaration } = deployed;
      const run = judging<Context>(compilePolicy(policy, extensions), deployed, (found, context) =>
        adopt(found, policy, context),
      );
      const mutate = (context: Context) =>
        isOwnedReplicaSet(context.object) && controllerKindsOf(policy).includes('ReplicaSet')
          ? context.skip('the ReplicaSet has its template from its owner')
          : run(context);
      return [keyOf(policy, 'mutate'), defineMutator({ ...declaration, mutate })];
    }),
  );
}

/** A Deployment whose ReplicaSet does not have its template makes new ones without end. */
function isOwnedReplicaSet({ kind, metadata }: KubernetesObject): boolean {
  return kind === 'ReplicaSet' && !!metadata.ownerReferences?.some(({ controller }) => controller);
}

function adopt(
  { results, object: patched }: PolicyResult,
  policy: LoadedPolicy,
  { object, warn }: Context,
) {
  const error = results.find(({ status }) => status === 'error');
  if (error) throw errorOf(error);
  const applied = results.filter(({ status }) => status === 'pass');
  if (applied.length === 0) return;
  for (const key of Object.keys(object)) {
    if (!Object.hasOwn(patched, key)) Reflect.deleteProperty(object, key);
  }
  for (const [key, member] of Object.entries(patched)) {
    // A copy, since it may hold parts of the policy, and the next mutator edits in place.
    if (member !== Reflect.get(object, key)) Reflect.set(object, key, copyJson(member));
  }
  if (policy.emitWarning)
    for (const { rule } of applied) warn(`${policy.name}: ${rule}: mutated the object`);
}
