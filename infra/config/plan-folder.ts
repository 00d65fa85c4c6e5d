// What is particular to an entry whose `use` is a folder of another engine's YAML.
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
