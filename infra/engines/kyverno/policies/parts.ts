import mutators from '../../../../shared/kyverno/modules/mutators.ts';
import validators from '../../../../shared/kyverno/modules/validators.ts';
import { packagePath } from '../../../package-root.ts';
import type { EnginePart, Folder } from '../../engine.ts';
import { deployedRules } from './deploy.ts';
import type { ReadPolicy } from './read.ts';

const MODULES = { mutators, validators };

/** For the `mutate` and `validate` rules. */
export function admissionParts(policies: readonly ReadPolicy[], folder: Folder): EnginePart[] {
  return (['mutate', 'validate'] as const).flatMap((type) => {
    const data = policies.flatMap((each) => deployedRules(each, type, folder) ?? []);
    const name = type === 'mutate' ? 'mutators' : 'validators';
    const module = packagePath(`shared/kyverno/modules/${name}.ts`);
    return data.length > 0 ? { module, exported: MODULES[name], data: { policies: data } } : [];
  });
}
