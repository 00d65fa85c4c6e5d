import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { loadDeployment } from '../../infra/config/load.ts';
import {
  applyConfigurations,
  applyPrerequisites,
  prunePrerequisites,
} from '../../infra/operate/apply.ts';
import { packagePath } from '../../infra/package-root.ts';
import { ConfigMap } from '../../shared/index.ts';
import { startCluster } from '../harness/cluster.ts';
import { configFile } from '../harness/files.ts';
import { namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { policies } from '../harness/policies.ts';
import { serve, webhooksSettled } from '../harness/webhooks.ts';

describeWith(['kubernetes'], 'bundles in a real cluster', () => {
  let cluster;
  const tryOut = (input) => cluster.kubectl(['create', '--dry-run=server', '-f', '-'], { input });

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply([namespace('shop'), namespace('cold')]);
    await cluster.client.create(ConfigMap, { metadata: { name: 'frozen', namespace: 'cold' } });
  });
  afterAll(() => cluster?.stop());

  test('under the starter config a Pod takes one call, and one denial names all its faults', async () => {
    const starter = readFileSync(packagePath('examples/production/gatehouse.yaml'), 'utf8');
    const stack = await serve(starter, { cluster });
    const { stderr } = await tryOut(
      pod({ name: 'web', namespace: 'shop' }, { hostPID: true }),
    ).finally(stack.close);
    const named = [...stderr.matchAll(/^- ([a-z-]+): /gm)].map(([, policy]) => policy);
    expect(new Set(named)).toEqual(
      new Set(['pod-security', 'allowed-images', 'resource-limits', 'required-labels']),
    );
    expect(stderr).toContain('webhook "pods-validator.platform.gatehouse.dev" denied the request');
    const reviews = stack.logs.map((line) => JSON.parse(line)).filter(({ name }) => name === 'web');
    // Each call has a uid of its own.
    expect(new Set(reviews.map(({ uid }) => uid)).size).toBe(1);
  });

  test('the documented moves into and out of a bundle leave no moment unguarded or refusing', async () => {
    const inBundle = { bundle: 'pods' };
    const moving = { ...inBundle, keepOwnFunction: true };
    const configOf = (naming, frozen) => ({
      functions: {
        'pod-naming': { params: { pattern: 'kuku' }, ...naming },
        frozen: { use: './frozen.ts', ...frozen },
      },
    });
    const stack = await serve(configOf({}, {}), { cluster, files: policies });
    onTestFinished(() => stack.close());
    const installation = { client: cluster.client, deployment: 'platform', report() {} };

    async function expectEnforcing(moment) {
      const pods = [
        ['kuku', 'shop'],
        ['web', 'shop'],
        ['kuku', 'cold'],
      ];
      const { stdout, stderr } = await tryOut(
        pods.map(([name, where]) => pod({ name, namespace: where })),
      );
      expect([moment, stdout.trim(), ...stderr.trim().split('\n')]).toEqual([
        moment,
        'pod/kuku created (server dry run)',
        expect.stringContaining('does not match /kuku/'),
        expect.stringContaining('the namespace is frozen'),
      ]);
    }

    for (const [step, config] of Object.entries({
      'one joins at once, and the reader begins to': configOf(inBundle, moving),
      'the reader has joined': configOf(inBundle, inBundle),
      'both begin to leave': configOf(moving, moving),
      'both have left': configOf({}, {}),
    })) {
      await stack.deploy(loadDeployment(configFile(config, policies)));
      await expectEnforcing(`${step}: deployed`);
      const { prerequisites, configurations } = stack.release();
      await applyPrerequisites(installation, prerequisites);
      await applyConfigurations(installation, configurations);
      await webhooksSettled(cluster);
      await prunePrerequisites(installation, prerequisites);
      await expectEnforcing(`${step}: installed`);
    }
  });
});
