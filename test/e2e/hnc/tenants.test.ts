import { describe, expect, test } from 'vitest';
import {
  HierarchicalResourceQuota,
  HNCConfiguration,
  SubnamespaceAnchor,
} from '../../../functions/hnc/api/kinds.ts';
import { hncParams } from '../../../functions/hnc/api/params.ts';
import { aggregatedRoles } from '../../../functions/hnc/api/roles.ts';
import { Event } from '../../../functions/hnc/reconcile/events.ts';
import { applyPrerequisites } from '../../../infra/operate/apply.ts';
import { unheededObjects } from '../../../infra/operate/unheeded-objects.ts';
import {
  ConfigMap,
  defineResource,
  ResourceQuota,
  Role,
  RoleBinding,
  Secret,
} from '../../../shared/index.ts';
import { ALLOWED, bindingOf, denied, objectOf, useHnc } from '../../harness/hnc.ts';
import { describeWith } from '../../harness/parts.ts';

const SOON = { timeout: 60_000 };
const admissionKind = (kind, plural) =>
  defineResource({
    group: 'admissionregistration.k8s.io',
    version: 'v1',
    kind,
    plural,
    scope: 'Cluster',
  });

describeWith(['kubernetes', 'controllers'], 'HNC, as tenants meet it', () => {
  const hnc = useHnc({
    controllers: 'resourcequota,clusterrole-aggregation',
    params: {
      aggregateRoles: true,
      unpropagatedLabels: ['app.kubernetes.io/instance'],
      unpropagatedAnnotations: ['argocd.argoproj.io/tracking-id'],
    },
  });
  const { plant, configure, reconcile } = hnc;
  const eventsIn = async (namespace) =>
    (await hnc.admin.list(Event, { namespace })).map(({ reason, involvedObject, message }) => ({
      reason,
      about: involvedObject.name,
      message,
    }));

  test('the HNCConfiguration is created when it is missing', async () => {
    await reconcile();
    const { status } = await hnc.admin.get(HNCConfiguration, { name: 'config' });
    expect(status.resources.map(({ resource }) => resource)).toEqual(['roles', 'rolebindings']);
  });

  test('a leftover entry in it blocks only an edit of that entry', async () => {
    const leftover = { group: 'gone.example.com', resource: 'things' };
    await configure([leftover]);
    const wanted = [{ resource: 'configmaps' }, { resource: 'secrets' }];
    const edit = (...entries) => configure([...wanted, ...entries], hnc.admin);
    expect(await edit({ ...leftover, mode: 'Propagate' })).toEqual(ALLOWED);
    expect(await edit({ ...leftover, mode: 'Remove' })).toEqual(denied(422, 'is not a resource'));
    expect(await edit(leftover, leftover)).toEqual(denied(422, 'is listed twice'));
    expect(await edit(leftover, { resource: 'pods' })).toEqual(denied(422, 'resources[3]: "pods"'));
    expect(await edit()).toEqual(ALLOWED);
  });

  test('without the param, a hierarchical quota draws a warning and a finding', async () => {
    const { a } = await plant('a');
    const findings = () => unheededObjects(hnc.stack.release().prerequisites, hnc.admin);
    expect(await findings()).toEqual([]);
    const spec = { hard: { services: 1 } };
    const input = objectOf(HierarchicalResourceQuota, { namespace: a, name: 'team' }, { spec });
    const remedy =
      'set the param quotas to true in gatehouse.yaml, or delete the HierarchicalResourceQuota';
    expect(await hnc.cluster.kubectl(['create', '-f', '-'], { input })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`team limits nothing; ${remedy}`),
    });
    expect(await findings()).toEqual([
      { problem: `nothing acts on the stored HierarchicalResourceQuota ${a}/team`, remedy },
    ]);
  });

  test('copies lack the unpropagated keys, also those that were made before', async () => {
    const { a, b, c } = await plant('a>b, a>c');
    const labels = { 'app.kubernetes.io/instance': 'shop', app: 'web' };
    const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:Role', note: 'kept' };
    const marks = { 'hnc.x-k8s.io/inherited-from': a };
    const old = { namespace: c, name: 'r', labels: { ...labels, ...marks }, annotations };
    await hnc.admin.create(Role, { metadata: { namespace: a, name: 'r', labels, annotations } });
    await hnc.bypass.create(Role, { metadata: old });
    await reconcile();
    for (const namespace of [b, c]) {
      const { metadata } = await hnc.admin.get(Role, { namespace, name: 'r' });
      expect([metadata.labels, metadata.annotations]).toEqual([
        { app: 'web', ...marks, 'app.kubernetes.io/managed-by': 'hnc.x-k8s.io' },
        { note: 'kept' },
      ]);
    }
  });

  describe('a copy that cannot be made', () => {
    test('for a quota is an Event at both ends, once, and no failure of the job', async () => {
      const { a, b, c } = await plant('a>b, a>c');
      const quota = { namespace: b, name: 'none' };
      await hnc.admin.create(ResourceQuota, { metadata: quota, spec: { hard: { secrets: '0' } } });
      const used = async () => (await hnc.admin.get(ResourceQuota, quota)).status.used;
      await expect.poll(used, SOON).toEqual({ secrets: '0' });
      await hnc.admin.create(Secret, { metadata: { namespace: a, name: 'key' } });
      await reconcile();
      await reconcile();
      const message = expect.stringContaining(
        `cannot create Secret ${b}/key: secrets "key" is forbidden: exceeded quota: none`,
      );
      expect(await eventsIn(b)).toEqual([{ reason: 'CannotUpdateObject', about: 'key', message }]);
      expect(await eventsIn(a)).toEqual([
        { reason: 'CannotPropagateObject', about: 'key', message },
      ]);
      expect(await hnc.admin.list(Secret, { namespace: c })).toHaveLength(1);
    });

    test('for a finalizer or a bad selector is an Event, of which a namespace gets ten', async () => {
      const { a, c } = await plant('a>b, c>d');
      const put = (metadata) => hnc.bypass.create(ConfigMap, { metadata });
      const finalizers = ['example.com/hold'];
      await put({ namespace: a, name: 'held', finalizers });
      await put({ namespace: a, name: 'odd', annotations: { 'propagate.hnc.x-k8s.io/all': '?' } });
      for (let at = 0; at < 15; at++) await put({ namespace: c, name: `m${at}`, finalizers });
      await reconcile();
      expect((await eventsIn(a)).map(({ reason, about }) => `${reason} ${about}`).sort()).toEqual([
        'CannotParseSelector odd',
        'CannotPropagateObject held',
      ]);
      expect(await eventsIn(c)).toHaveLength(10);
    });

    test('for a fault of the cluster still fails the job', async () => {
      const { a, b } = await plant('a>b');
      await hnc.admin.create(Role, { metadata: { namespace: a, name: 'r' } });
      const { error } = await reconcile(({ url }) => url.endsWith(`/${b}/roles`) && 500);
      expect(error).toContain(`cannot create Role ${b}/r`);
    });
  });

  test("a policy's refusal is an Event, and an alarm only if it keeps access alive", async () => {
    const { a, b } = await plant('a>b');
    const grant = { namespace: a, name: 'frozen' };
    await hnc.admin.create(RoleBinding, bindingOf(grant, 'tenant', 'view'));
    await reconcile();
    const Policy = admissionKind('ValidatingAdmissionPolicy', 'validatingadmissionpolicies');
    const Binding = admissionKind(`${Policy.kind}Binding`, 'validatingadmissionpolicybindings');
    const metadata = { name: 'freeze' };
    const resources = ['namespaces', 'rolebindings'];
    const rule = { apiGroups: ['*'], apiVersions: ['v1'], operations: ['*'], resources };
    const expression = `request.name != 'frozen' || request.?namespace.orValue('') == '${a}'`;
    await hnc.admin.create(Policy, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [rule] },
        validations: [{ expression, message: 'not today' }],
      },
    });
    const spec = { policyName: 'freeze', validationActions: ['Deny'] };
    await hnc.admin.create(Binding, { metadata, spec });
    const tryIt = () => hnc.cluster.kubectl(['create', 'ns', 'frozen', '--dry-run=server']);
    await expect.poll(async () => (await tryIt()).stderr, SOON).toContain('not today');

    await hnc.admin.create(SubnamespaceAnchor, objectOf(SubnamespaceAnchor, grant));
    await reconcile();
    const message = expect.stringContaining('not today');
    expect(await eventsIn(a)).toEqual([
      { reason: 'CannotCreateSubnamespace', about: 'frozen', message },
    ]);
    await hnc.admin.delete(RoleBinding, grant);
    const { error } = await reconcile(() => {});
    expect(error).toContain(`cannot delete RoleBinding ${b}/frozen`);
  });

  test("Kubernetes' admin, edit and view reach HNC's kinds, until the param is turned off", async () => {
    const { a } = await plant('a');
    const roles = ['admin', 'edit', 'view'];
    for (const role of roles) {
      await hnc.admin.create(
        RoleBinding,
        bindingOf({ namespace: a, name: role }, `u-${role}`, role),
      );
    }
    async function whoMay(verb, resource) {
      const action = { namespace: a, group: 'hnc.x-k8s.io', verb, resource };
      const may = (role) => hnc.admin.can({ username: `u-${role}`, groups: [] }, action);
      const answers = await Promise.all(roles.map(may));
      return roles.filter((_, at) => answers[at]).join();
    }
    const rights = () =>
      Promise.all([
        whoMay('update', 'hierarchyconfigurations'),
        whoMay('create', 'subnamespaceanchors'),
        whoMay('list', 'subnamespaceanchors'),
      ]);
    await expect.poll(rights, SOON).toEqual(['admin', 'admin,edit', 'admin,edit,view']);
    const installation = { client: hnc.admin, deployment: 'platform', report() {} };
    await applyPrerequisites(installation, aggregatedRoles(hncParams.parse({})));
    await expect.poll(rights, SOON).toEqual(['', '', '']);
  });
});
