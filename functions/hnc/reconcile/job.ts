import {
  ClusterRole,
  CustomResourceDefinition,
  defineJob,
  Namespace,
  type Permission,
  ResourceQuota,
  Role,
} from '../../../shared/index.ts';
import { crdsFor } from '../api/crds.ts';
import { COUNTER_NAME } from '../api/keys.ts';
import {
  CONFIG_NAME,
  fullName,
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  HNCConfiguration,
  SubnamespaceAnchor,
} from '../api/kinds.ts';
import { hncParams, type Params } from '../api/params.ts';
import { kindsOf } from '../api/propagated-kinds.ts';
import { aggregatedRoles } from '../api/roles.ts';
import { Event } from './events.ts';
import { focusOn } from './focus.ts';
import { Pass } from './pass.ts';
import { recordEvents } from './report.ts';
import { runRound } from './round.ts';
import { wakeRules } from './wakes.ts';

const MOST_ROUNDS = 3;

const QUOTA_ACCESS: Permission[] = [
  { resource: HierarchicalResourceQuota, verbs: ['list', 'update'] },
  { resource: ResourceQuota, verbs: ['list', 'create'] },
  { resource: ResourceQuota, verbs: ['update', 'delete'], names: [COUNTER_NAME] },
];

function accessFor(params: Params): Permission[] {
  const names = [HierarchyConfiguration, SubnamespaceAnchor].map(fullName);
  return [
    { resource: CustomResourceDefinition, verbs: ['get'], names },
    { resource: Namespace, verbs: ['get', 'list', 'create', 'patch', 'delete'] },
    { resource: HierarchyConfiguration, verbs: ['get', 'list', 'create', 'update'] },
    { resource: SubnamespaceAnchor, verbs: ['get', 'list', 'update'] },
    { resource: HNCConfiguration, verbs: ['get', 'update'], names: [CONFIG_NAME] },
    { resource: HNCConfiguration, verbs: ['create'] },
    { resource: Event, verbs: ['list', 'create'] },
    ...kindsOf(params).map(
      (resource): Permission => ({ resource, verbs: ['list', 'create', 'update', 'delete'] }),
    ),
    ...(params.quotas ? QUOTA_ACCESS : []),
    // Copies grant what the job does not hold itself.
    { resource: Role, verbs: ['bind', 'escalate'] },
    { resource: ClusterRole, verbs: ['bind'] },
  ];
}

export const reconcile = defineJob({
  description: 'Creates subnamespaces, labels the hierarchy and copies objects down it.',
  params: hncParams,
  everyMinutes: 1,
  wakeOn: wakeRules,
  prerequisites: (params) => [...crdsFor(params), ...aggregatedRoles(params)],
  access: accessFor,
  async run(context) {
    const pass = new Pass(context);
    const focus = context.changes && focusOn(context.changes, context.params);
    for (let round = 0; round < MOST_ROUNDS; round++) {
      pass.startRound();
      await runRound(pass, focus);
      if (!pass.needsAnotherRound) break;
    }
    await recordEvents(pass);
    pass.finish();
  },
});
