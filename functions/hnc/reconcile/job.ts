import {
  ClusterRole,
  CustomResourceDefinition,
  defineJob,
  Namespace,
  type Permission,
  Role,
} from '../../../shared/index.ts';
import { crds } from '../api/crds.ts';
import {
  CONFIG_NAME,
  fullName,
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
  prerequisites: (params) => [...crds, ...aggregatedRoles(params)],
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
