import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../infra/package-root.ts';
import { startCluster } from '../harness/cluster.ts';
import { namespace } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const example = (name) => readFileSync(packagePath(`examples/juju/${name}`), 'utf8');
const CREATED = { 'app.juju.is/created-by': 'web' };
const MANAGED = { ...CREATED, 'app.kubernetes.io/managed-by': 'juju' };
const SHOP = { 'model.juju.is/name': 'shop', 'model.juju.is/id': 'id-1' };
const CONTROLLER = { 'model.juju.is/name': 'controller', 'controller.juju.is/id': 'id-2' };

/** By namespace: its labels, and those that a charm's objects get. */
const MODELS = {
  shop: [SHOP, { ...MANAGED, ...SHOP }],
  main: [
    { ...CONTROLLER, 'model.juju.is/id': 'id-3' },
    { ...MANAGED, ...CONTROLLER },
  ],
  one: [{ 'model.juju.is/name': 'one', 'juju-model': 'one' }, CREATED],
  zero: [{ 'juju-model': 'zero' }, CREATED],
};

describeWith(['kubernetes'], 'one entry of juju-labels, and models added after `install`', () => {
  let cluster;
  let stack;
  const tokens = {};

  async function addCharm(name, labels) {
    const metadata = { namespace: name, name: 'web', labels: { 'app.kubernetes.io/name': 'web' } };
    await cluster.apply([
      namespace(name, labels),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ]);
    tokens[name] = (await cluster.kubectl(['create', 'token', 'web', '-n', name])).stdout.trim();
  }

  async function labelsOn(command, charm) {
    const args = [...command.split(' '), '-o', 'json'];
    const { stdout, stderr } = await cluster.kubectl(args, { token: tokens[charm] });
    expect(stderr).toBe('');
    return JSON.parse(stdout).metadata.labels;
  }

  const reviewed = () => stack.logs.map((line) => JSON.parse(line).name);

  beforeAll(async () => {
    cluster = await startCluster();
    const everyAccount = '--clusterrole cluster-admin --group system:serviceaccounts';
    await cluster.kubectl(`create clusterrolebinding charms ${everyAccount}`.split(' '));
    const entry = parse(example('gatehouse.yaml')).functions['juju-labels'];
    const functions = { 'juju-labels': { ...entry, timeoutSeconds: 30 } };
    stack = await serve({ functions }, { cluster });
    for (const [name, [labels]] of Object.entries(MODELS)) await addCharm(name, labels);
    await addCharm('plain');
  });
  afterAll(async () => {
    await stack?.close();
    await cluster?.stop();
  });

  test.each(Object.entries(MODELS))('%s is known by its labels', async (name, [, stamped]) => {
    expect(await labelsOn(`create secret generic ${name}-s -n ${name}`, name)).toEqual(stamped);
    const role = `create clusterrole ${name}-r --verb get --resource pods`;
    expect(await labelsOn(role, name)).toEqual(stamped);
    const calls = () => reviewed().filter((each) => each?.startsWith(`${name}-`));
    await expect.poll(calls).toEqual([`${name}-s`, `${name}-r`]);
  });

  test("the example's charm can do as the docs say", async () => {
    await cluster.apply(example('model.yaml'));
    tokens.blog = (await cluster.kubectl(['create', 'token', 'web', '-n', 'blog'])).stdout.trim();
    expect(await labelsOn('create configmap settings -n blog', 'blog')).toMatchObject(MANAGED);
  });

  test('a Namespace that a charm creates names the charm, and does not become a model', async () => {
    const own = { 'kubernetes.io/metadata.name': 'made' };
    expect(await labelsOn('create namespace made', 'shop')).toEqual({ ...own, ...CREATED });
    await labelsOn('label namespace plain seen=yes', 'shop');
    expect(Object.keys(await labelsOn('get namespace plain'))).toEqual([
      Object.keys(own)[0],
      'seen',
    ]);
  });

  test("what is no model's own stays unlabelled, and in the cluster if it can", async () => {
    expect([
      await labelsOn('create secret generic unsent -n plain', 'plain'),
      await labelsOn('create secret generic unsent -n one', 'shop'),
      await labelsOn('create secret generic unsent -n shop'),
      await labelsOn('create clusterrole outside --verb get --resource pods', 'plain'),
    ]).toEqual([undefined, undefined, undefined, undefined]);
    await expect.poll(reviewed).toContain('outside');
    expect(reviewed()).not.toContain('unsent');
  });

  test('`check` finds the same requests in reach', async () => {
    const map = (name) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: name, name: 'a' },
    });
    async function reached(charm) {
      const as = ['--as', `system:serviceaccount:${charm}:web`, '--kubeconfig', cluster.kubeconfig];
      const input = ['zero', 'shop', 'plain'].map((name) => JSON.stringify(map(name))).join('\n');
      const args = ['check', '-', '-o', 'json', '--config', stack.file, ...as];
      return JSON.parse((await gatehouse(args, { input })).stdout).results.map(
        (one) => one.namespace,
      );
    }
    expect(await Promise.all(['zero', 'plain'].map(reached))).toEqual([['zero'], []]);
  });
});
