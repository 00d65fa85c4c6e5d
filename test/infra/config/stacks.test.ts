import { expect, test } from 'vitest';
import { simulatorOf } from '../../../infra/check/simulator.ts';
import { readFleet } from '../../../infra/config/fleet.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { stackAddress } from '../../../infra/operate/stack-address.ts';
import { applied } from '../../harness/admission-policies.ts';
import { checked } from '../../harness/check.ts';
import { configFile } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';

const IMAGES = {
  'allowed-images': { params: { registries: ['ghcr.io/acme'], forbidLatest: true } },
};
const varied = (params, functions = IMAGES) => ({ functions, clusters: { prod: { params } } });

test.each([
  [
    { clusters: { prod: { stack: 'eu' } } },
    'clusters.prod.stack: is not a stack; the stacks are platform',
  ],
  [
    { stacks: { eu: {} }, clusters: { prod: { stack: 'eu', standby: 'eu' } } },
    "clusters.prod.standby: is the cluster's own stack",
  ],
  [{ stacks: { eu: { account: 111122223333 } } }, 'put it in quotes'],
  [{ stacks: { eu: { region: 'Ireland' } } }, 'must be a region, such as eu-west-1'],
  [
    {
      functions: { 'eu-images': { use: 'pod-security' }, images: { use: 'pod-security' } },
      stacks: { eu: {} },
      clusters: { paris: { stack: 'eu' }, other: {} },
    },
    'gives a Lambda the name platform-eu-images, which the stack platform has too',
  ],
  [varied({ 'allowed-image': {} }), 'is not an entry of functions; the entries are allowed-images'],
  [
    varied({ 'allowed-images': { registries: 'one' } }),
    'clusters.prod.params["allowed-images"].registries: must be',
  ],
  [
    varied(
      { rule: { mutations: [applied('Object{}')] } },
      { rule: { params: { kinds: ['Service'], validations: [{ expression: 'true' }] } } },
    ),
    'would change the members of rule',
  ],
])('%j is refused', (config, message) => {
  expect(() => loadDeployment(configFile(config))).toThrow(message);
});

test('a stack that no cluster names draws a warning', () => {
  const { warnings } = loadDeployment(configFile({ stacks: { eu: {} } }));
  expect(warnings).toEqual([expect.stringContaining('stacks.eu: is not made')]);
});

async function verdictsBy(config, object) {
  const deployment = loadDeployment(configFile(config));
  const verdicts = {};
  for (const cluster of deployment.clusters) {
    const { results } = await checked([object], simulatorOf(deployment, cluster));
    verdicts[cluster.name] = results[0].verdict;
  }
  return verdicts;
}

test.each([
  ['eu.example.com/web:1', { staging: 'deny', prod: 'pass' }],
  ['ghcr.io/acme/web:1', { staging: 'pass', prod: 'deny' }],
  ['eu.example.com/web:latest', { staging: 'deny', prod: 'deny' }],
])("a cluster's params are laid over the entry's key by key: %s", async (image, expected) => {
  const params = { 'allowed-images': { registries: ['eu.example.com'] } };
  const config = { functions: IMAGES, clusters: { staging: {}, prod: { params } } };
  const object = pod('web', { containers: [{ name: 'web', image }] });
  expect(await verdictsBy(config, object)).toEqual(expected);
});

test("a control's exemption may hold in one cluster alone", async () => {
  const exemptions = [
    {
      reason: 'an agent',
      controls: ['hostNamespaces'],
      namespaces: ['default'],
      clusters: ['staging'],
    },
  ];
  const functions = { 'pod-security': { params: { level: 'baseline', exemptions } } };
  const config = { functions, clusters: { staging: {}, prod: {} } };
  expect(await verdictsBy(config, pod('web', { hostPID: true }))).toEqual({
    staging: 'pass',
    prod: 'deny',
  });
});

test('commands find a stack although a policy is broken', () => {
  const fleet = readFleet(
    configFile({
      functions: { own: { use: './gone.ts' } },
      stacks: { eu: { account: '111122223333', region: 'eu-west-1', profile: 'europe' } },
      clusters: { prod: { stack: 'eu', context: 'paris' } },
    }),
  );
  expect(fleet.clusters).toEqual([{ name: 'prod', stack: 'eu', context: 'paris' }]);
  expect(stackAddress(fleet, 'eu')).toMatchObject({
    stackName: 'platform-eu',
    account: '111122223333',
    aws: { region: 'eu-west-1', profile: 'europe' },
  });
});
