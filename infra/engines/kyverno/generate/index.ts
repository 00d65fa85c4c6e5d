// The `generate` rules of ClusterPolicies and Policies, as generators for the folder's job.
import type { GeneratorPlan } from '../../../../shared/kyverno/generate/job/generator.ts';
import type { LoadedGenerator } from '../../../../shared/kyverno/generate/module.ts';
import type { Generation } from '../../../../shared/kyverno/generate/rule.ts';
import type { Rule } from '../../../../shared/kyverno/model/policy.ts';
import { matchesAny } from '../../../../shared/kyverno/values/wildcard.ts';
import type { EnginePart, Folder } from '../../engine.ts';
import type { Fault } from '../policies/expressions.ts';
import type { ReadPolicy } from '../policies/read.ts';
import { checkedAt } from '../policies/spec.ts';
import { faultOfTrigger, faultsOfGeneration, faultsOfReads } from './faults.ts';
import { generatorParts } from './part.ts';
import { planOf } from './plan.ts';
import { generationSchema } from './schema.ts';

export function loadGenerateRules(policies: readonly ReadPolicy[], folder: Folder): EnginePart[] {
  return generatorParts(policies.flatMap((read) => generatorsOf(read, folder)));
}

function generatorsOf(
  { document, policy: whole, celAccess }: ReadPolicy,
  folder: Folder,
): LoadedGenerator[] {
  const { registries, hosts } = folder.params;
  const earlier: Rule[] = [];
  return whole.rules.flatMap((written, at): LoadedGenerator[] => {
    if (!written.generate) return [];
    const path = ['spec', 'rules', at];
    const generate = checkedAt(
      generationSchema,
      { value: written.generate, within: [...path, 'generate'] },
      document,
      folder,
    );
    if (!generate) return [];
    const rule = { ...written, generate };
    const rules = whole.applyRules === 'One' ? [...earlier, rule] : [rule];
    earlier.push(rule);
    const exceptions = whole.exceptions.filter(({ ruleNames }) =>
      rules.some(({ name }) => matchesAny(ruleNames, name)),
    );
    const policy = { ...whole, rules, exceptions };
    const plan = planOf({ document, policy, celAccess }, rule, folder);
    const faults: Fault[] = [
      ...faultsOfGeneration(policy, generate as Generation),
      ...faultsOfReads(plan),
      ...[...new Set(plan.triggers.flatMap((one) => faultOfTrigger(one) ?? []))].map((message) => ({
        path: ['match'],
        message,
      })),
    ];
    for (const fault of faults) {
      folder.refuse(document, `rule ${rule.name}: ${fault.message}`, {
        path: [...path, ...fault.path],
      });
    }
    for (const message of doubtsOf(plan))
      folder.warn(document, `rule ${rule.name}: ${message}`, { path });
    return faults.length > 0 || plan.triggers.length === 0
      ? []
      : [{ language: 'rule', plan, policy, registries, hosts }];
  });
}

function doubtsOf({ triggers, makes }: GeneratorPlan): string[] {
  return [...triggers, ...makes.map(({ resource }) => resource)]
    .filter(({ plural }) => plural === '*')
    .map(({ kind, group }) => {
      const reach = group === '*' ? 'every group' : `all of ${group || 'the core group'}`;
      return `the resource of ${kind} is not known, so the job's RBAC covers ${reach}; add it to params.resources`;
    });
}
