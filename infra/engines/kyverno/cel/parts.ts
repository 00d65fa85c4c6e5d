import imageMutators from '../../../../shared/kyverno/cel/parts/image-mutators.ts';
import imageValidators from '../../../../shared/kyverno/cel/parts/image-validators.ts';
import mutators from '../../../../shared/kyverno/cel/parts/mutators.ts';
import registryMutators from '../../../../shared/kyverno/cel/parts/registry-mutators.ts';
import registryValidators from '../../../../shared/kyverno/cel/parts/registry-validators.ts';
import validators from '../../../../shared/kyverno/cel/parts/validators.ts';
import { packagePath } from '../../../package-root.ts';
import type { EnginePart } from '../../engine.ts';

/** By the name of their file. Tags are pinned last, when no other mutator will change them. */
const MODULES = {
  mutators,
  'registry-mutators': registryMutators,
  'image-mutators': imageMutators,
  validators,
  'registry-validators': registryValidators,
  'image-validators': imageValidators,
};

export interface Member {
  readonly part: keyof typeof MODULES;
  /** One of the `policies` in that part's data. */
  readonly data: object;
}

export function partsOf(members: readonly Member[]): EnginePart[] {
  return Object.entries(MODULES).flatMap(([name, exported]) => {
    const policies = members.filter(({ part }) => part === name).map(({ data }) => data);
    const module = packagePath(`shared/kyverno/cel/parts/${name}.ts`);
    return policies.length > 0 ? { module, exported, data: { policies } } : [];
  });
}
