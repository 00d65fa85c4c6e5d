import { describe, expect, test } from 'vitest';
import { HNCConfiguration, SubnamespaceAnchor } from '../../../functions/hnc/api/kinds.ts';
import { ConfigMap, Namespace, Role, Secret } from '../../../shared/index.ts';
import { ALLOWED, denied, objectOf, useHnc, verdictOf, Widget } from '../../harness/hnc.ts';
import { describeWith } from '../../harness/parts.ts';

const INCLUDED = 'hnc.x-k8s.io/included-namespace';
const INHERITED = 'hnc.x-k8s.io/inherited-from';
const OWNER = 'hnc.x-k8s.io/subnamespace-of';
const MANAGER = 'hnc.x-k8s.io/managed-by';

// The reconciler never runs here, so no verdict can rest on what it writes.
describeWith(['kubernetes'], "HNC's other webhooks", () => {
  const hnc = useHnc();
  const { plant, place, configure } = hnc;
  const create = (kind, metadata, rest, client = hnc.admin) =>
    verdictOf(client.create(kind, objectOf(kind, metadata, rest)));
  const patch = (kind, target, change) => verdictOf(hnc.admin.patch(kind, target, change));
  const remove = (kind, target) => verdictOf(hnc.admin.delete(kind, target));
  const mark = (name, metadata) => patch(Namespace, { name }, { metadata });

  async function subnamespace(namespace, name = `${namespace}-sub`) {
    await create(SubnamespaceAnchor, { namespace, name }, {}, hnc.bypass);
    await create(Namespace, { name, annotations: { [OWNER]: namespace } }, {}, hnc.bypass);
    return name;
  }

  describe('anchors', () => {
    test('one may name a new namespace or its own subnamespace, and no other', async () => {
      const { a, b } = await plant('a, b');
      const anchor = (name, namespace = a) => create(SubnamespaceAnchor, { namespace, name });
      await create(Namespace, { name: 'own', annotations: { [OWNER]: a } }, {}, hnc.bypass);
      expect([await anchor('fresh'), await anchor('own')]).toEqual([ALLOWED, ALLOWED]);
      expect(await anchor(b)).toEqual(denied(409, `"${b}" exists and is not a subnamespace of`));
      expect(await anchor('a.b')).toEqual(denied(422, '"a.b" cannot name a namespace'));
      expect(await anchor('kube-public')).toEqual(denied(403, 'metadata.name: "kube-public" is'));
      expect(await anchor('x', 'kube-system')).toEqual(denied(403, '"kube-system" is excluded'));
    });

    test('bad metadata stops a write, but not a deletion', async () => {
      const target = { namespace: (await plant('a')).a, name: 'labelled' };
      const spec = { labels: [{ key: 'owner' }] };
      expect(await create(SubnamespaceAnchor, target, { spec })).toEqual(denied(422, '"owner"'));
      await create(SubnamespaceAnchor, target, { spec }, hnc.bypass);
      expect(await remove(SubnamespaceAnchor, target)).toEqual(ALLOWED);
    });

    test('one whose subnamespace has children goes only in a cascade', async () => {
      const { a, b, c } = await plant('a>b, c');
      const target = { namespace: b, name: await subnamespace(b) };
      await place(c, { parent: target.name });
      expect(await remove(SubnamespaceAnchor, target)).toEqual(denied(403, 'has children; remove'));
      await place(a, { allowCascadingDeletion: true });
      expect(await remove(SubnamespaceAnchor, target)).toEqual(ALLOWED);
    });
  });

  describe('namespaces', () => {
    test('one that takes part is labelled, and an excluded one is not', async () => {
      const labelOf = async (metadata) =>
        (await hnc.admin.create(Namespace, { metadata })).metadata.labels[INCLUDED];
      expect(await labelOf({ name: 'plain' })).toBe('true');
      expect(await labelOf({ generateName: 'plain-' })).toBe('true');
      expect(await labelOf({ name: 'hnc-system' })).toBeUndefined();
    });

    test('the included label has to be true to the config', async () => {
      const labels = { [INCLUDED]: 'false' };
      expect(await create(Namespace, { name: 'shy', labels })).toEqual(denied(403, 'is "false"'));
      expect(await mark('kube-public', { labels })).toEqual(denied(403, 'is excluded'));
      const bare = await hnc.ask('hnc-namespaces', objectOf(Namespace, { name: 'bare' }));
      expect(bare.status).toMatchObject(denied(403, 'is missing; set it to "true"'));
    });

    test('an excluded namespace cannot be marked as included, even one that is exempt', async () => {
      const labels = { [INCLUDED]: 'true' };
      for (const name of ['kube-system', 'kube-node-lease', 'kube-public', 'gatehouse-platform']) {
        const words = `is "true", but ${name} is excluded from hierarchies; remove it`;
        expect(await mark(name, { labels })).toEqual(denied(403, words));
      }
      const { calls, result } = await hnc.proxy.during(() =>
        mark('kube-system', { labels: { other: 'x' } }),
      );
      expect([result, calls]).toEqual([ALLOWED, []]);
    });

    test('only HNC adds, changes or removes a tree label', async () => {
      const key = 'top.tree.hnc.x-k8s.io/depth';
      const { a, b } = await plant('a, b', { a: { labels: { [key]: '1' } } });
      expect(await mark(b, { labels: { [key]: '1' } })).toEqual(denied(403, 'labels; remove it'));
      expect(await mark(a, { labels: { [key]: '2' } })).toEqual(denied(403, 'leave it at "1"'));
      expect(await mark(a, { labels: { [key]: null } })).toEqual(denied(403, 'is missing'));
      expect(await mark(a, { labels: { other: 'x' } })).toEqual(ALLOWED);
    });

    test('only a root becomes external, and the names above it are taken', async () => {
      const labels = { 'org.tree.hnc.x-k8s.io/depth': '1' };
      const { a, b } = await plant('a>b', { a: { labels } });
      const annotations = { [MANAGER]: 'fleet' };
      expect(await mark(b, { annotations })).toEqual(denied(403, `is a child of ${a}; make it`));
      expect(await mark(a, { annotations })).toEqual(ALLOWED);
      expect(await create(Namespace, { name: 'org' })).toEqual(denied(409, 'external hierarchy'));
    });

    test('the subnamespace annotation is judged as a move', async () => {
      const { a, b } = await plant('a>b');
      expect(await mark(a, { annotations: { [OWNER]: b } })).toEqual(denied(409, 'the cycle'));
      const metadata = { name: 'guest', labels: { [INCLUDED]: 'true' } };
      const guest = objectOf(Namespace, { ...metadata, annotations: { [OWNER]: a } });
      const { status } = await hnc.ask('hnc-namespaces', guest, { user: { username: 'tenant' } });
      expect(status).toMatchObject(denied(401, `tenant is not an admin of ${a}`));
    });

    test('a subnamespace cannot be deleted until its anchor has gone', async () => {
      const { a } = await plant('a');
      const name = await subnamespace(a);
      expect(await remove(Namespace, { name })).toEqual(denied(403, `its anchor in ${a} instead`));
      expect(await remove(SubnamespaceAnchor, { namespace: a, name })).toEqual(ALLOWED);
      expect(await remove(Namespace, { name })).toEqual(ALLOWED);
    });

    test('a parent of subnamespaces goes only in a cascade', async () => {
      const { a, b, c } = await plant('a>b, c>d');
      const name = await subnamespace(b);
      expect(await remove(Namespace, { name: b })).toEqual(denied(403, `subnamespaces (${name})`));
      await place(a, { allowCascadingDeletion: true });
      expect(await remove(Namespace, { name: b })).toEqual(ALLOWED);
      expect(await remove(Namespace, { name: c })).toEqual(ALLOWED);
    });
  });

  describe('objects', () => {
    const role = (namespace, selectors = {}) => {
      const keyed = Object.entries(selectors).map(([key, value]) => [
        `propagate.hnc.x-k8s.io/${key}`,
        value,
      ]);
      return create(Role, { namespace, name: 'r', annotations: Object.fromEntries(keyed) });
    };

    test('a copy cannot be made, edited or deleted until its namespace goes', async () => {
      const { a, b } = await plant('a>b');
      const copy = { namespace: b, name: 'r', labels: { [INHERITED]: a } };
      expect(await create(Role, copy)).toEqual(denied(403, 'only HNC marks an object as a copy'));
      await create(Role, copy, {}, hnc.bypass);
      const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
      expect(await patch(Role, copy, { rules })).toEqual({
        code: 403,
        message: `rules: cannot change in a copy; edit the source in namespace "${a}"`,
      });
      expect(await patch(Role, copy, { metadata: { labels: null } })).toEqual(denied(403, 'label'));
      expect(await remove(Role, copy)).toEqual(denied(403, `a copy from namespace "${a}"`));
      await remove(Namespace, { name: b });
      expect(await remove(Role, copy)).toEqual(ALLOWED);
    });

    test("a copy's status may change", async () => {
      const { a, b } = await plant('a>b');
      const copy = { namespace: b, name: 'w', labels: { [INHERITED]: a } };
      await configure([{ group: Widget.group, resource: 'widgets' }]);
      await create(Widget, copy, { spec: { size: 1 } }, hnc.bypass);
      expect(await patch(Widget, copy, { status: { ready: true } })).toEqual(ALLOWED);
      expect(await patch(Widget, copy, { spec: { size: 2 } })).toEqual(denied(403, 'spec: cannot'));
    });

    test('a kind that does not propagate is not judged', async () => {
      await configure([{ resource: 'configmaps', mode: 'Ignore' }]);
      const copy = { namespace: 'default', name: 'c', labels: { [INHERITED]: 'x' } };
      expect(await create(ConfigMap, copy)).toEqual(ALLOWED);
    });

    test.each([
      [{ selector: 'a' }, 'is not known to HNC'],
      [{ select: 'a!=b' }, '"a!=b" is not valid'],
      [{ treeSelect: 'a, b' }, 'at most one namespace without "!"'],
      [{ none: 'yes' }, 'use "true" or "false"'],
      [{ none: 'true', all: 'true' }, 'keep one'],
    ])('the selectors %o are refused', async (selectors, words) => {
      expect(await role('default', selectors)).toEqual(denied(400, words));
    });

    test("a source cannot overwrite a descendant's, nor hide an ancestor's", async () => {
      const { a, b, c, d } = await plant('a>b>c, a>d');
      await role(c);
      expect(await role(a)).toEqual(denied(409, `would overwrite Role ${c}/r (from ${a})`));
      expect(await role(a, { treeSelect: b })).toEqual(denied(409, 'would overwrite'));
      expect(await role(a, { treeSelect: `!${b}` })).toEqual(ALLOWED);
      expect(await role(d)).toEqual(denied(409, `"r" is inherited from ${a}`));
      const widened = { metadata: { annotations: null } };
      expect(await patch(Role, { namespace: a, name: 'r' }, widened)).toEqual(denied(409, c));
    });
  });

  describe('the HNCConfiguration', () => {
    test.each([
      [[{ resource: 'gadgets' }], 'is not a resource of this cluster'],
      [[{ resource: 'nodes' }], 'is cluster-scoped'],
      [[{ resource: 'secrets' }, { resource: 'secrets' }], '[1]: "secrets" is listed twice'],
      [[{ group: Role.group, resource: 'roles' }], 'always propagates'],
      [[{ resource: 'services' }], 'added to the param resources'],
    ])('%j is invalid', async (resources, words) => {
      expect(await configure(resources, hnc.admin)).toEqual(denied(422, words));
    });

    test('a kind cannot start to propagate over a source, and the config stays', async () => {
      const { a, b } = await plant('a>b');
      await configure([]);
      await Promise.all([a, b].map((namespace) => create(Secret, { namespace, name: 's' })));
      const turnOn = (mode) => configure([{ resource: 'secrets', mode }], hnc.admin);
      expect(await turnOn('AllowPropagate')).toEqual(ALLOWED);
      expect(await turnOn('Propagate')).toEqual(denied(409, `overwrite Secret ${b}/s`));
      expect(await remove(HNCConfiguration, { name: 'config' })).toEqual(denied(403, 'cannot be'));
    });
  });

  describe('when the cluster cannot be read', () => {
    const inOutage = async (work) => (await hnc.proxy.during(work, () => 502)).result;

    test.each([
      ['hierarchy', () => place('default', {})],
      ['anchors', () => create(SubnamespaceAnchor, { namespace: 'default', name: 'x' })],
      ['namespaces', () => create(Namespace, { name: 'x' })],
      ['objects', () => create(Role, { namespace: 'default', name: 'x' })],
      ['config', () => configure([{ resource: 'configmaps', mode: 'Remove' }], hnc.admin)],
    ])('hnc-%s denies with 503', async (member, write) => {
      expect(await inOutage(write)).toEqual(
        denied(503, `hnc-${member} could not judge this request: the cluster cannot be read`),
      );
    });

    test('writes that do not concern HNC go on', async () => {
      const { a } = await plant('a');
      const target = { namespace: a, name: 'r' };
      await create(Role, target);
      const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
      const verdicts = await inOutage(async () => [
        await mark(a, { labels: { other: 'x' } }),
        await patch(Role, target, { rules }),
        await remove(Role, target),
        await create(Role, { namespace: 'kube-system', name: 'r' }),
      ]);
      expect(verdicts).toEqual(Array(4).fill(ALLOWED));
    });
  });
});
