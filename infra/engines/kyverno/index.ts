// Kyverno's policies, of every kyverno.io group.
import { isRecord } from '../../../shared/json/values.ts';
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { typeOf } from '../../../shared/kyverno/model/policy.ts';
import type { Engine, EnginePart, Folder } from '../engine.ts';
import { CEL_GROUP, loadCelKinds } from './cel/index.ts';
import { loadGenerateRules } from './generate/index.ts';
import { withOneJob } from './generate/part.ts';
import { loadImageRules } from './images/index.ts';
import { keptInOneWebhook } from './policies/one-turn.ts';
import { admissionParts } from './policies/parts.ts';
import { readPolicies } from './policies/read.ts';

/** Each is given the policies that have rules of its type. */
const RULE_LOADERS = { verifyImages: loadImageRules, generate: loadGenerateRules };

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

/** What a policy of any kind needs one of in order to do something. */
const POLICY_BODIES = [
  'rules',
  'validations',
  'mutations',
  'generate',
  'matchConstraints',
  'schedule',
];

/** Chainsaw waits for a policy to be ready with a document that has its status and no body. */
function isAssertion(document: unknown): boolean {
  if (!isRecord(document)) return false;
  const { apiVersion, kind, status, spec } = document;
  const [group = ''] = String(apiVersion).split('/');
  const isPolicy = ownsGroup(group) && String(kind).endsWith('Policy');
  return isPolicy && isRecord(status) && !POLICY_BODIES.some((key) => key in Object(spec));
}

export const kyverno: Engine = {
  ownsGroup,
  isAssertion,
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
  const policies = keptInOneWebhook(readPolicies(folder));
  const handedOver = Object.entries(RULE_LOADERS).flatMap(([type, load]) => {
    const having = policies.filter(({ policy }) =>
      policy.rules.some((rule) => typeOf(rule) === type),
    );
    return having.length > 0 ? load(having, folder) : [];
  });
  return [...admissionParts(policies, folder), ...handedOver];
}
