import type { DeployedRules } from '../../../../shared/kyverno/admission/deployed.ts';
import { usesCel } from '../../../../shared/kyverno/model/policy.ts';
import celMutators from '../../../../shared/kyverno/modules/cel-mutators.ts';
import celValidators from '../../../../shared/kyverno/modules/cel-validators.ts';
import mutators from '../../../../shared/kyverno/modules/mutators.ts';
import registryMutators from '../../../../shared/kyverno/modules/registry-mutators.ts';
import registryValidators from '../../../../shared/kyverno/modules/registry-validators.ts';
import validators from '../../../../shared/kyverno/modules/validators.ts';
import { packagePath } from '../../../package-root.ts';
import type { EnginePart, Folder } from '../../engine.ts';
import { deployedRules } from './deploy.ts';
import type { ReadPolicy } from './read.ts';

/** Each can run what those before it can, and is larger. */
const MODULES = {
  mutate: { mutators, 'cel-mutators': celMutators, 'registry-mutators': registryMutators },
  validate: {
    validators,
    'cel-validators': celValidators,
    'registry-validators': registryValidators,
  },
};

function sizeNeededBy({ policy, declaration }: DeployedRules): number {
  if (declaration.readsRegistries) return 2;
  return usesCel(policy) ? 1 : 0;
}

/** For the `mutate` and `validate` rules. Mutators share one module, so that they keep their order. */
export function admissionParts(all: readonly ReadPolicy[], folder: Folder): EnginePart[] {
  const { registries, hosts } = folder.params;
  return (['mutate', 'validate'] as const).flatMap((type) => {
    const deployed = all.flatMap((each) => deployedRules(each, type, folder) ?? []);
    const largest = Math.max(...deployed.map(sizeNeededBy));
    return Object.entries(MODULES[type]).flatMap(([name, exported], size) => {
      const policies = deployed.filter(
        (each) => size === (type === 'mutate' ? largest : sizeNeededBy(each)),
      );
      const module = packagePath(`shared/kyverno/modules/${name}.ts`);
      const data = { policies, ...(size === 2 && { registries, hosts }) };
      return policies.length > 0 ? { module, exported, data } : [];
    });
  });
}
