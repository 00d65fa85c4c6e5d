// Kyverno's policies, of every kyverno.io group.
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { type RuleType, typeOf } from '../../../shared/kyverno/model/policy.ts';
import type { Engine, EnginePart, Folder } from '../engine.ts';
import { CEL_GROUP, loadCelKinds } from './cel/index.ts';
import { loadGenerateRules } from './generate/index.ts';
import { withOneJob } from './generate/part.ts';
import { loadImageRules } from './images/index.ts';
import { admissionParts } from './policies/parts.ts';
import { type ReadPolicy, readPolicies } from './policies/read.ts';

/** Each is given the policies that have rules of its type. */
const RULE_LOADERS: Partial<
  Record<RuleType, (policies: ReadPolicy[], folder: Folder) => EnginePart[]>
> = { generate: loadGenerateRules, verifyImages: loadImageRules };

/** Each loads, refuses or passes over every document of its group. */
const GROUP_LOADERS: Record<string, (folder: Folder) => EnginePart[]> = {
  'kyverno.io': loadClassicKinds,
  [CEL_GROUP]: loadCelKinds,
};

const LOADED = ['ClusterPolicy', 'Policy', 'PolicyException', 'GlobalContextEntry'];
/** What Kyverno writes for itself, and what its command line reads. */
const PASSED_OVER_GROUPS = ['reports.kyverno.io', 'cli.kyverno.io', 'chainsaw.kyverno.io'];
const PASSED_OVER_KINDS = /^(UpdateRequest|(Cluster)?(Admission|BackgroundScan)Report)$/;

const ownsGroup = (group: string) =>
  /(^|\.)kyverno\.io$/.test(group) && !PASSED_OVER_GROUPS.includes(group);

export const kyverno: Engine = {
  ownsGroup,
  load(folder) {
    for (const document of folder.documents) {
      const { group } = kindOf(document.object);
      if (ownsGroup(group) && !Object.hasOwn(GROUP_LOADERS, group)) {
        folder.refuse(document, `the group ${group} is not supported; write it as a ClusterPolicy`);
      }
    }
    return withOneJob(Object.values(GROUP_LOADERS).flatMap((load) => load(folder)));
  },
};

function loadClassicKinds(folder: Folder): EnginePart[] {
  for (const document of folder.documents) {
    const { group, kind } = kindOf(document.object);
    if (group !== 'kyverno.io' || LOADED.includes(kind) || PASSED_OVER_KINDS.test(kind)) continue;
    const remedy = kind.endsWith('CleanupPolicy')
      ? 'deleting on a schedule needs a controller; use a CronJob, or a job in TypeScript'
      : `this kind is not supported; use one of ${LOADED.join(', ')}`;
    folder.refuse(document, remedy, { path: ['kind'] });
  }
  const policies = readPolicies(folder);
  const handedOver = (['verifyImages', 'generate'] as const).flatMap((type) => {
    const having = policies.filter(({ policy }) =>
      policy.rules.some((rule) => typeOf(rule) === type),
    );
    const load = RULE_LOADERS[type];
    if (!load)
      for (const { document } of having) folder.refuse(document, `${type} rules are not supported`);
    return load && having.length > 0 ? load(having, folder) : [];
  });
  return [...admissionParts(policies, folder), ...handedOver];
}
