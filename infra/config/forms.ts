// A cluster's `params` give an entry's functions another form there. One Lambda holds all the forms.
import type { Deployment, PlannedFunction } from './deployment.ts';

/** The function as this cluster has it. */
export function formIn<P extends PlannedFunction>(cluster: string, planned: P): P {
  const { variants, ...usual } = planned;
  return (variants?.get(cluster) ?? usual) as P;
}

/** The entry's own form, and then each other once. */
export function formsOf<P extends PlannedFunction>(planned: P): P[] {
  return [planned, ...new Set(planned.variants?.values())] as P[];
}

/** Each function in its form for one cluster. Rules and RBAC are derived from this. */
export function seenFrom(cluster: string, deployment: Deployment): Deployment {
  const functions = deployment.functions.map((planned) => formIn(cluster, planned));
  return { ...deployment, functions };
}

/** With only the forms that these clusters use, so that no IAM is granted for another's sake. */
export function narrowedTo<P extends PlannedFunction>(clusters: readonly string[], planned: P): P {
  const variants = new Map([...(planned.variants ?? [])].filter(([one]) => clusters.includes(one)));
  const usual = clusters.find((cluster) => !variants.has(cluster)) ?? clusters[0] ?? '';
  const form = formIn(usual, planned);
  const held = form.type === 'job' && {
    policies: form.policies.map((policy) => narrowedTo(clusters, policy)),
  };
  return { ...form, ...held, ...(variants.size > 0 && { variants }) };
}
