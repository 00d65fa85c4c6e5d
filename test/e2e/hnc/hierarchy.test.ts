import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { HierarchyConfiguration } from '../../../functions/hnc/api/kinds.ts';
import { Namespace, Secret } from '../../../shared/index.ts';
import { ALLOWED, denied, hierarchyOf, useHnc } from '../../harness/hnc.ts';
import { judgeMoveInModel } from '../../harness/hnc-model.ts';
import { describeWith } from '../../harness/parts.ts';

describeWith(['kubernetes'], 'the HierarchyConfiguration validator', () => {
  const hnc = useHnc();
  const { plant, place, appoint, erase, configure } = hnc;
  const isReview = ({ url }) => url.endsWith('/subjectaccessreviews');
  const secret = (namespace, annotations, rest) =>
    hnc.bypass.create(Secret, { metadata: { namespace, name: 's', annotations }, ...rest });

  async function withReviews(work) {
    const { result, calls } = await hnc.proxy.during(work);
    return [result, calls.filter(isReview).map(({ body }) => body.spec)];
  }

  describe('structure', () => {
    test('a root gets a parent, after one access review on that parent', async () => {
      const { a, c } = await plant('a, c');
      await appoint(c);
      const resourceAttributes = {
        namespace: c,
        verb: 'update',
        group: 'hnc.x-k8s.io',
        version: '*',
        resource: 'hierarchyconfigurations',
      };
      const groups = ['tenants', 'system:authenticated'];
      expect(await withReviews(() => place(a, { parent: c }, hnc.tenant))).toEqual([
        ALLOWED,
        [{ user: 'tenant', uid: 'uid-tenant', groups, resourceAttributes }],
      ]);
    });

    test('a cycle is refused, and shown', async () => {
      const { a, b } = await plant('a>b');
      expect(await place(a, { parent: a })).toEqual(denied(409, `the cycle ${a} > ${a};`));
      expect(await place(a, { parent: b })).toEqual({
        code: 409,
        message: `spec.parent: "${b}" would close the cycle ${a} > ${b} > ${a}; choose a parent outside the subtree of ${a}`,
      });
    });

    test.each(['nowhere', 'No/Where,x=y'])('the parent %s does not exist', async (parent) => {
      const { a } = await plant('a');
      expect(await place(a, { parent })).toEqual(denied(403, `"${parent}" does not exist; create`));
    });

    test.each(['kube-system', 'gatehouse-platform'])('%s takes no part', async (excluded) => {
      const { a } = await plant('a');
      const words = `"${excluded}" is excluded from hierarchies`;
      expect(await place(a, { parent: excluded })).toEqual(denied(403, `spec.parent: ${words}`));
      expect(await place(excluded, {})).toEqual(denied(403, `metadata.namespace: ${words}`));
    });

    test('the bypass group may submit a cycle, and no other service account may', async () => {
      const { a, b } = await plant('a>b');
      const cycle = hierarchyOf(a, { parent: b });
      const may = async (user) => (await hnc.ask('hnc-hierarchy', cycle, { user })).allowed;
      expect(await may({ groups: ['hnc-operators'] })).toBe(true);
      expect(await may({ groups: ['gatehouse:platform:hnc-reconcile'] })).toBe(true);
      expect(await may({ username: 'system:serviceaccount:gatehouse-platform:x' })).toBe(false);
      expect(await place(a, { parent: b }, hnc.bypass)).toEqual(ALLOWED);
    });

    test('an unknown namespace is 503, and a spec that does not decode 400', async () => {
      const statusOf = async (spec) =>
        (await hnc.ask('hnc-hierarchy', hierarchyOf('unknown', spec))).status;
      expect(await statusOf({})).toMatchObject(denied(503, 'unknown does not exist yet'));
      expect(await statusOf({ parent: 1 })).toMatchObject(denied(400, 'must be of type string'));
    });

    test('an external namespace may clear its parent, but not get one', async () => {
      const annotations = { 'hnc.x-k8s.io/managed-by': 'fleet' };
      const { a, b } = await plant('a>b', { b: { annotations } });
      expect(await place(b, { parent: a })).toEqual(denied(403, `${b} is managed by fleet`));
      expect(await place(b, {})).toEqual(ALLOWED);
    });

    test('a subnamespace keeps its parent, even before it has a hierarchy', async () => {
      const { a, b } = await plant('a, b');
      const annotations = { 'hnc.x-k8s.io/subnamespace-of': a };
      await hnc.bypass.create(Namespace, { metadata: { name: 'sub', annotations } });
      const refusal = denied(409, `sub is a subnamespace and cannot move; set it to ${a}`);
      expect(await place('sub', { parent: b })).toEqual(refusal);
      expect(await place('sub', {})).toEqual(refusal);
      expect(await place(a, { parent: 'sub' })).toEqual(denied(409, 'cycle'));
      expect(await place('sub', { parent: a })).toEqual(ALLOWED);
    });
  });

  describe('managed metadata', () => {
    test.each([
      [{ key: 'owner' }, 'spec.labels: "owner" is not a managed key'],
      [{ key: 'teamwork' }, 'spec.labels: "teamwork" is not a managed key'],
      [{ key: 'x;y/z' }, 'spec.labels: "x;y/z" is not a valid key'],
      [{ key: 'team', value: '-v' }, 'spec.labels[team]: "-v" is not a label value'],
    ])('the label %o is invalid', async (label, words) => {
      const { a } = await plant('a');
      expect(await place(a, { labels: [label] })).toEqual(denied(422, words));
    });

    test('every fault is a cause, labels first', async () => {
      const spec = { annotations: [{ key: 'x' }], labels: [{ key: 'tier', value: '?' }] };
      const { status } = await hnc.ask('hnc-hierarchy', hierarchyOf('default', spec));
      expect(status.details.causes).toMatchObject([
        { field: 'spec.labels[tier]' },
        { field: 'spec.annotations' },
        { field: 'hnc-hierarchy', message: 'refused this request' },
      ]);
    });

    test('a label may be empty, and an annotation may hold anything', async () => {
      const { a } = await plant('a');
      const labels = [{ key: 'team', value: '' }];
      const annotations = [{ key: 'note', value: ';$+:;/*' }];
      expect(await place(a, { labels, annotations })).toEqual(ALLOWED);
    });
  });

  describe('authority', () => {
    test('a change that is not a move needs no review', async () => {
      const { a, b } = await plant('a>b');
      const change = () => place(b, { parent: a, allowCascadingDeletion: true }, hnc.tenant);
      expect(await withReviews(change)).toEqual([ALLOWED, []]);
    });

    const SHARED = 'the nearest ancestor that both places share';
    const ROOT = 'the root of the current tree';
    test.each([
      ['a>b>d, a>c', 'd', 'c', 'bc', ['a', SHARED]],
      ['a>b>d, a>c', 'd', 'c', 'a'],
      ['a>b>c>e, b>d', 'e', 'd', 'b'],
      ['a>b>d, c', 'd', 'c', 'bc', ['a', ROOT]],
      ['a>b>d, c', 'd', 'c', 'a', ['c', 'the new parent']],
      ['a>b>d, c', 'd', 'c', 'ac'],
      ['a>b>c', 'c', 'none', 'b', ['a', ROOT]],
      ['a>b>c', 'c', 'none', 'a'],
      ['a>b>c>a', 'c', 'none', 'abc'],
      ['a>b>c>a', 'c', 'none', '', ['b', ROOT]],
    ])('in %s, %s moves under %s by an admin of [%s]', async (...row) => {
      const [shape, moved, parent, admin, [lacking, role] = []] = row;
      const names = await plant(shape);
      await appoint(...[...admin].map((key) => names[key]));
      expect(await place(names[moved], { parent: names[parent] }, hnc.tenant)).toEqual(
        lacking ? denied(401, `tenant is not an admin of ${names[lacking]}, ${role};`) : ALLOWED,
      );
    });

    test('an orphan moves with the consent of its new parent alone', async () => {
      const { z, a, b } = await plant('z>b, a');
      await erase(z);
      const move = () => place(b, { parent: a }, hnc.tenant);
      expect(await move()).toEqual(denied(401, `not an admin of ${a}, the new parent`));
      await appoint(a);
      expect(await move()).toEqual(ALLOWED);
    });

    test('an access review that fails is 500', async () => {
      const { a, b } = await plant('a, b');
      const move = () => place(b, { parent: a });
      const { result } = await hnc.proxy.during(move, (call) => isReview(call) && 500);
      expect(result).toEqual(denied(500, 'hnc-hierarchy could not judge this request'));
    });
  });

  describe('below a halted namespace', () => {
    test('nothing changes under a missing parent', async () => {
      const { z, a, c } = await plant('z>a>c');
      await erase(z);
      expect(await place(c, { parent: a, allowCascadingDeletion: true })).toEqual(
        denied(403, `the ancestor ${a} is halted: the parent of ${a}, "${z}", does not exist`),
      );
    });

    test('nothing changes under a cycle', async () => {
      const { b, c } = await plant('a>b>a, b>c');
      expect(await place(c, {})).toEqual(denied(403, `${b} is halted: ${b} is in the cycle`));
    });
  });

  describe('overwrites', () => {
    const only = (name, value) => ({ [`propagate.hnc.x-k8s.io/${name}`]: value });
    test.each([
      ['a plain Secret', 409, 'Propagate', () => ({})],
      ['none', 200, 'Propagate', () => only('none', 'true')],
      ['no selector', 200, 'AllowPropagate', () => ({})],
      ['all', 409, 'AllowPropagate', () => only('all', 'true')],
      ['a plain Secret', 200, 'Remove', () => ({})],
      ['a subtree that has the twin', 409, 'Propagate', ({ b }) => only('treeSelect', b)],
      ['a subtree that lacks it', 200, 'Propagate', ({ c }) => only('treeSelect', `!${c}`)],
      ["a label of the twin's namespace", 409, 'Propagate', () => only('select', 'env=dev')],
      ['a Helm release', 200, 'Propagate', () => ({}), { type: 'helm.sh/release.v1' }],
    ])('%s gives %i in mode %s', async (...[, code, mode, annotationsFor, rest]) => {
      const names = await plant('a>b, c>d', { d: { labels: { env: 'dev' } } });
      const { a, b, c, d } = names;
      await configure([{ resource: 'secrets', mode }]);
      await Promise.all([secret(a, annotationsFor(names), rest), secret(d, only('none', 'true'))]);
      expect(await place(c, { parent: b })).toEqual(
        code === 200 ? ALLOWED : denied(409, `would overwrite Secret ${d}/s (from ${a}); rename`),
      );
    });
  });

  test('random moves get the verdicts of a model, and never make a cycle', async () => {
    await configure([{ resource: 'secrets' }]);
    const keys = [...'abcdefg'];
    const key = fc.constantFrom(...keys);
    const move = fc.record({ moved: key, parent: fc.option(key), asTenant: fc.boolean() });
    const moves = fc.array(move, { minLength: 40, maxLength: 40 });
    const holders = fc.subarray(keys, { minLength: 2, maxLength: 2 });
    const seen = new Set();

    async function attempt(model, moved, parent, adminOf) {
      const expected = judgeMoveInModel(model, moved, parent, adminOf);
      const { code } = await place(moved, { parent }, adminOf ? hnc.tenant : hnc.admin);
      expect(code).toBe(expected.code);
      if (code === 200) model.parents.set(moved, parent);
      seen.add(expected.why);
    }

    const property = fc.asyncProperty(fc.subarray(keys), holders, moves, async (...drawn) => {
      const names = await plant(keys.join());
      const [adminOf, twins] = drawn.slice(0, 2).map((some) => some.map((one) => names[one]));
      await appoint(...adminOf);
      await Promise.all(twins.map((namespace) => secret(namespace)));
      const model = { parents: new Map(), twins };
      for (const { moved, parent, asTenant } of drawn[2]) {
        await attempt(model, names[moved], names[parent], asTenant ? adminOf : undefined);
      }
      const stored = await hnc.admin.list(HierarchyConfiguration);
      const parents = new Map(stored.map((one) => [one.metadata.namespace, one.spec?.parent]));
      for (const name of Object.values(names)) {
        expect(parents.get(name)).toBe(model.parents.get(name));
        expect(keys.reduce((above) => parents.get(above), name)).toBeUndefined();
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 6, endOnFailure: true });
    expect([...seen].sort()).toEqual(['authority', 'cycle', 'moved', 'overwrite', 'unchanged']);
  });
});
