import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { crds } from '../../functions/hnc/api/crds.ts';
import { SubnamespaceAnchor } from '../../functions/hnc/api/kinds.ts';
import { applyPrerequisites } from '../../infra/operate/apply.ts';
import { Namespace, RoleBinding } from '../../shared/index.ts';
import { bindingOf, objectOf, useHnc } from '../harness/hnc.ts';
import { growTo } from '../harness/hnc-scale.ts';
import { describeWith } from '../harness/parts.ts';
import { median } from './statistics.ts';

const JOB = 'hnc-reconcile';
const RUNS = 11;
const BURST = 200;
const PATIENTLY = { timeout: 300_000, interval: 50 };

async function fill({ client }) {
  await applyPrerequisites({ client, deployment: 'platform', report() {} }, crds);
  await growTo({ bypass: client }, 1000);
}

describeWith(['kubernetes', 'controllers'], 'HNC among 1,000 namespaces, woken by writes', () => {
  const hnc = useHnc({ controllers: 'namespace', wake: true, fill });
  const passes = () => hnc.stack.logs.filter((line) => line.includes('"event":"job"')).length;
  const asleep = () => vi.waitUntil(() => hnc.stack.isAsleep(JOB), PATIENTLY);
  const copiesOf = (name) =>
    hnc.admin.list(RoleBinding, { fieldSelector: `metadata.name=${name}`, metadataOnly: true });
  const rows = {};
  let tree;
  let schedule;

  beforeAll(async () => {
    tree = await hnc.plant('a>b>c, a>d>e');
    // The first scheduled passes label every namespace, and may run out of time.
    const hasEnded = () => hnc.stack.logs.some((line) => line.includes('pass ended'));
    await asleep();
    for (hnc.stack.logs.length = 0; !hasEnded(); await asleep()) await hnc.stack.schedule(JOB);
    schedule = setInterval(() => hnc.stack.schedule(JOB), 60_000);
  }, 900_000);
  afterAll(() => {
    clearInterval(schedule);
    console.table(rows);
  });

  /** From just before the write until its effect can be read. */
  async function msUntil(write, hasEffect) {
    await asleep();
    const started = performance.now();
    await write();
    await vi.waitUntil(hasEffect, PATIENTLY);
    return Math.round(performance.now() - started);
  }
  const summary = (times) => ({ medianMs: median(times), slowestMs: Math.max(...times) });
  const grant = (name) =>
    hnc.admin.create(RoleBinding, bindingOf({ namespace: tree.a, name }, 'tenant', 'view'));

  test("a deleted RoleBinding's four copies go", async () => {
    const below = [tree.b, tree.c, tree.d, tree.e];
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const name = `brief-${run}`;
      await grant(name);
      await vi.waitUntil(async () => (await copiesOf(name)).length === 5, PATIENTLY);
      const areGone = async () => {
        const found = below.map((namespace) => hnc.admin.get(RoleBinding, { namespace, name }));
        return !(await Promise.all(found)).some(Boolean);
      };
      const revoke = () => hnc.admin.delete(RoleBinding, { namespace: tree.a, name });
      times.push(await msUntil(revoke, areGone));
    }
    rows.revocation = summary(times);
  });

  test('a subnamespace exists, with its copy', async () => {
    await grant('lasting');
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const name = `sub-${run}`;
      const anchor = objectOf(SubnamespaceAnchor, { namespace: tree.c, name });
      const hasCopy = () => hnc.admin.get(RoleBinding, { namespace: name, name: 'lasting' });
      times.push(await msUntil(() => hnc.admin.create(SubnamespaceAnchor, anchor), hasCopy));
    }
    rows.subnamespace = summary(times);
    expect((await hnc.admin.list(Namespace, { metadataOnly: true })).length).toBeGreaterThan(1000);
  });

  test('a burst of 200 RoleBindings takes at most ten passes', async () => {
    const { a, b } = await hnc.plant('a>b');
    await asleep();
    const before = passes();
    const queue = Array.from({ length: BURST }, (_, at) => `burst-${at}`).values();
    const writer = async () => {
      for (const name of queue) {
        await hnc.admin.create(RoleBinding, bindingOf({ namespace: a, name }, 'tenant', 'view'));
      }
    };
    const ms = await msUntil(
      () => Promise.all(Array.from({ length: 8 }, writer)),
      async () => (await hnc.admin.list(RoleBinding, { namespace: b })).length === BURST,
    );
    await asleep();
    rows.burst = { slowestMs: ms, passes: passes() - before };
    expect(rows.burst.passes).toBeGreaterThan(0);
    expect(rows.burst.passes).toBeLessThanOrEqual(10);
  });
});
