import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  HierarchyConfiguration,
  HNCConfiguration,
  SubnamespaceAnchor,
} from '../../../functions/hnc/api/kinds.ts';
import { Namespace, Role, RoleBinding } from '../../../shared/index.ts';
import { bindingOf, hierarchyOf, objectOf } from '../../harness/hnc.ts';
import { ANY, BUILDING, editsOf, makeEdits, PLANTED } from '../../harness/hnc-edits.ts';
import { changeOf, useHncJob } from '../../harness/hnc-job.ts';
import { growTo } from '../../harness/hnc-scale.ts';
import { describeWith } from '../../harness/parts.ts';

describeWith(['kubernetes'], 'a woken pass of hnc-reconcile', () => {
  const job = useHncJob({
    resources: [{ resource: 'configmaps' }],
    managedLabels: ['team'],
    quotas: true,
  });
  const { pass } = job;

  async function create(resource, metadata, rest) {
    await job.bypass.create(resource, objectOf(resource, metadata, rest));
    return changeOf('CREATE', resource, metadata);
  }
  async function remove(resource, target) {
    await job.bypass.delete(resource, target);
    return changeOf('DELETE', resource, target);
  }
  async function place(namespace, spec) {
    const hierarchy = hierarchyOf(namespace, spec);
    await job.bypass.apply(HierarchyConfiguration, hierarchy, 'test');
    return changeOf('UPDATE', HierarchyConfiguration, hierarchy.metadata);
  }
  const anchor = (namespace, name) => create(SubnamespaceAnchor, { namespace, name });
  const isDeleted = async (name) =>
    Boolean((await job.bypass.get(Namespace, { name })).metadata.deletionTimestamp);
  /** The status of the HNCConfiguration counts the whole cluster, and is left to whole passes. */
  const leftToDo = async () =>
    (await pass()).writes.filter((write) => !write.includes('/hncconfigurations/'));

  test('creates a missing HNCConfiguration, a change to which reaches every namespace', async () => {
    const config = { name: 'config' };
    await pass([await create(Namespace, { name: 'first' })]);
    await create(Namespace, { name: 'unannounced' });
    const spec = { resources: [{ resource: 'configmaps' }] };
    await job.bypass.patch(HNCConfiguration, config, { spec });
    const { writes } = await pass([changeOf('UPDATE', HNCConfiguration, config)]);
    expect(writes).toContain('PATCH /api/v1/namespaces/unannounced');
  });

  test('gives a new anchor a namespace with its labels and copies', async () => {
    await create(Namespace, { name: 'org' });
    await place('org', { labels: [{ key: 'team', value: 'org' }], allowCascadingDeletion: true });
    await create(Role, { namespace: 'org', name: 'reader' });
    await pass();
    await pass([await anchor('org', 'web')]);
    const { metadata } = await job.bypass.get(Namespace, { name: 'web' });
    expect(metadata.labels).toMatchObject({ team: 'org', 'org.tree.hnc.x-k8s.io/depth': '1' });
    expect(await job.bypass.list(Role, { namespace: 'web' })).toHaveLength(1);
    expect(await leftToDo()).toEqual([]);
  });

  test('takes a cascade to its end, and stops at a full namespace', async () => {
    await pass([await anchor('web', 'two')]);
    await pass([await anchor('two', 'three'), await create(Namespace, { name: 'full' })]);
    await pass([await place('full', { parent: 'two' }), await anchor('full', 'below-full')]);
    const deletion = await remove(SubnamespaceAnchor, { namespace: 'org', name: 'web' });
    const names = ['web', 'two', 'three', 'full', 'below-full'];
    const failing = ({ method, path }) =>
      method === 'DELETE' && path.endsWith('/two') ? { status: 500, body: '' } : undefined;
    await expect(pass([deletion], failing)).rejects.toThrow('cannot delete Namespace two');
    expect(await Promise.all(names.map(isDeleted))).toEqual([false, false, true, false, false]);
    await pass([deletion]);
    expect(await Promise.all(names.map(isDeleted))).toEqual([true, true, true, false, false]);
    expect(await job.bypass.list(SubnamespaceAnchor, { namespace: 'org' })).toEqual([]);
    expect(await leftToDo()).toEqual([]);
  });

  test('tries again after a write that wakes nothing has won a race', async () => {
    const source = { namespace: 'full', name: 'brief' };
    const copy = { ...source, namespace: 'below-full' };
    await pass([await create(Role, source)]);
    let raced = false;
    await pass([await remove(Role, source)], async ({ method }) => {
      if (method !== 'DELETE' || raced) return;
      raced = true;
      await job.bypass.patch(Role, copy, { metadata: { labels: { touched: 'yes' } } });
    });
    expect([raced, await job.bypass.get(Role, copy)]).toEqual([true, undefined]);
  });

  test('leaves nothing for a whole pass to do, whatever has changed', async () => {
    let runs = 0;
    let written = 0;
    const rounds = fc.array(editsOf(ANY, { minLength: 1, maxLength: 3 }), {
      minLength: 4,
      maxLength: 4,
    });
    const building = editsOf(BUILDING, { minLength: 14, maxLength: 14 });
    const property = fc.asyncProperty(building, rounds, async (start, batches) => {
      const prefix = `p${runs++}`;
      const planted = Array.from({ length: PLANTED }, (_, at) => ['label', at, 0, at]);
      // Parents have the lower numbers, so that most of the forest is sound to begin with.
      const sound = start.map(([edit, a, b, variant]) => {
        const [low, high] = [Math.min(a, b) % PLANTED, Math.max(a, b)];
        return edit === 'move' ? [edit, high, low, variant] : [edit, low, high, variant];
      });
      const tree = sound.filter(([edit, a, b]) => edit !== 'move' || a !== b);
      await makeEdits(job, prefix, [...planted, ...tree]);
      await pass();
      for (const edits of batches) {
        written += (await pass(await makeEdits(job, prefix, edits))).writes.length;
        expect(await leftToDo(), JSON.stringify(edits)).toEqual([]);
      }
    });
    const numRuns = Number(process.env.RUNS ?? 12);
    await fc.assert(property, { numRuns, endOnFailure: true });
    expect(written).toBeGreaterThan(numRuns * 2);
  }, 900_000);

  describe('costs what changed', () => {
    /** In a tree of the same shape each time, whose root has `siblings` further children. */
    async function costs(prefix, siblings = 0) {
      const [root, team, other, sub] = ['root', 'team', 'other', 'sub'].map(
        (name) => `${prefix}-${name}`,
      );
      const more = Array.from({ length: siblings }, (_, at) => `${prefix}-${at}`);
      for (const name of [root, team, other, ...more]) await create(Namespace, { name });
      for (const name of [team, other, ...more]) await place(name, { parent: root });
      const grant = { namespace: team, name: 'grant' };
      await create(RoleBinding, grant, bindingOf(grant, 'tenant', 'view'));
      await pass();
      const measured = [
        await pass([await anchor(team, sub)]),
        await pass([await remove(RoleBinding, grant)]),
        await pass([await place(team, { parent: other })]),
        await pass([await remove(SubnamespaceAnchor, { namespace: team, name: sub })]),
      ];
      for (const { writes } of measured) expect(writes).not.toEqual([]);
      expect(await leftToDo()).toEqual([]);
      return measured;
    }

    test('and neither the cluster nor the rest of the tree', async () => {
      const few = await costs('aa');
      await growTo(job, (await job.bypass.list(Namespace)).length + 400);
      const many = await costs('bb', 60);
      expect(many.map(({ reads }) => reads)).toEqual(few.map(({ reads }) => reads));
      for (const [at, { bytes }] of many.entries()) expect(bytes).toBeLessThan(few[at].bytes * 1.2);
    }, 300_000);
  });
});
