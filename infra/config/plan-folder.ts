// What is particular to an entry whose `use` is a folder of another engine's YAML.
import { requirementsOf } from '../../shared/kubernetes/label-selector.ts';
import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import type { Origin } from '../../shared/policy/declaration.ts';
import { type Exemption, matchesAny } from '../../shared/policy/exemptions.ts';
import { namesOf } from '../engines/names.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import type { PlannedFunction, PlannedPolicy } from './deployment.ts';
import { name as nameUpTo } from './function-schema.ts';

export function isFromFolder(planned: PlannedFunction): planned is PlannedPolicy & FromFolder {
  return planned.type === 'webhook' && planned.bound.declaration.origin !== undefined;
}

interface FromFolder {
  readonly bound: { readonly declaration: { readonly origin: Origin } };
}

/** One that names `policies` is for those of a folder alone. */
export function exemptionsFor<E extends Exemption>(
  exemptions: readonly E[],
  origin: Origin | undefined,
): E[] {
  return exemptions.filter(({ policies }) => matchesAny(policies, origin ? namesOf(origin) : []));
}

/** Two parts of a folder may use one key, such as a document's validator and its mutator. */
export function withDistinctNames(functions: readonly PlannedFunction[]): PlannedFunction[] {
  const uses = new Map<string, number>();
  return functions.map((planned) => {
    const count = (uses.get(planned.name) ?? 0) + 1;
    uses.set(planned.name, count);
    return count === 1 ? planned : { ...planned, name: `${planned.name}#${count}` };
  });
}

export function mistakesOfFolder({ entry, config }: PlannedPolicy): Mistake[] {
  const path = ['functions', entry];
  return [
    nameUpTo(30).safeParse(config.bundle).success
      ? []
      : { path, message: 'is too long for the name of a folder; use up to 30 characters' },
    config.keepOwnFunction
      ? { path: [...path, 'keepOwnFunction'], message: 'does not apply to a folder; remove it' }
      : [],
  ].flat();
}

const NEVER_SENT = 'admissionregistration.k8s.io';

/** What a policy asks for by name, and no webhook of ours is sent. */
export function blindSpotsOf({ bound }: PlannedPolicy): string[] {
  const exempt = requirementsOf(bound.declaration.namespaceSelector)
    .filter(({ key, operator }) => key === NAME_LABEL && operator === 'In')
    .flatMap(({ values = [] }) => values)
    .filter((name) => bound.exemptNamespaces.includes(name));
  return [
    ...[...new Set(exempt)].map((name) => `will not see the namespace ${name}, which is exempt`),
    ...(bound.targets.some(({ group }) => group === NEVER_SENT)
      ? [`will not see the kinds of ${NEVER_SENT}, which an API server sends to no webhook`]
      : []),
  ];
}
