import { expect, test } from 'vitest';
import { planDeployment } from '../../../infra/config/load.ts';
import { clusterReleaseOf } from '../../../infra/manifests/release.ts';
import { webhooksIn } from '../../../infra/manifests/webhook-configuration.ts';
import { folderWith } from '../../harness/files.ts';

// Its params are its declaration. It imports nothing, and so compiles at once.
const declaring = (type) => `export default {
  type: '${type}', validate() {}, mutate() {},
  params: { _zod: { run: (payload) => payload, def: {}, traits: new Set() } },
  declare: (params) => ({ on: [{ group: '', version: 'v1', kind: 'Pod', plural: 'pods', scope: 'Namespaced' }], ...params }),
};`;
const baseDir = folderWith({ 'v.ts': declaring('validator'), 'm.ts': declaring('mutator') });
const v = (more) => ({ use: './v.ts', bundle: 'b', ...more });
const m = (more) => v({ use: './m.ts', ...more });
const on = (plural, version = 'v1') => ({
  params: { on: [{ group: 'example.com', version, kind: plural, plural, scope: 'Namespaced' }] },
});
const reads = (plural) => ({
  params: { access: [{ resource: { group: '', plural }, verbs: ['get'] }] },
});
const selector = { matchLabels: { a: 'b' } };
const condition = (expression) => ({ matchConditions: [{ name: 'test', expression }] });
const again = { params: { reinvocationPolicy: 'IfNeeded' } };

function release(functions, cluster = {}) {
  const config = { name: 'platform', functions, clusters: { prod: cluster } };
  const deployment = planDeployment(config, { baseDir });
  return clusterReleaseOf(deployment, deployment.clusters[0]);
}
const webhooks = (...args) => webhooksIn(release(...args).configurations);
/** The policies of each webhook, as its URL has them. */
const groups = (...args) =>
  webhooks(...args).map(({ clientConfig }) => {
    const [name, caller] = clientConfig.url.split('/').slice(3);
    return caller.split('.').slice(1).join('') || `(${name})`;
  });

test.each([
  ['nothing', { x: v(), y: v(on('things')), z: v({ timeoutSeconds: 3 }) }, ['xyz']],
  [
    'another bundle, or none',
    { x: v(), y: v({ bundle: 'c' }), z: v({ bundle: undefined }) },
    ['x', 'y', '(z)'],
  ],
  ['a failure policy', { x: v(), y: v({ failurePolicy: 'Ignore' }), z: v() }, ['xz', 'y']],
  ['a trial', { x: v({ mode: 'warn' }), y: v(), z: v({ mode: 'audit' }) }, ['xz', 'y']],
  ['sendSecrets', { x: v(), y: v({ sendSecrets: true }) }, ['x', 'y']],
  [
    'a namespace selector',
    { x: v({ namespaceSelector: selector }), y: v(), z: v({ namespaceSelector: selector }) },
    ['xz', 'y'],
  ],
  [
    'exempt namespaces',
    { x: v(), y: v({ params: { includeExemptNamespaces: true } }) },
    ['x', 'y'],
  ],
  [
    'a condition',
    { x: v(condition('object.a')), y: v(), z: v(condition('object.a')) },
    ['xz', 'y'],
  ],
  [
    'a version',
    { x: v(on('things')), y: v(on('things', 'v2')), z: v(on('others', 'v2')) },
    ['xz', 'y'],
  ],
  [
    'failing on other kinds',
    { x: v({ params: { onUnexpectedKind: 'fail' } }), y: v() },
    ['x', 'y'],
  ],
  ['a selector on what is sent anyway', { x: v({ objectSelector: selector }), y: v() }, ['xy']],
  [
    'a selector on what is not',
    { x: v({ objectSelector: selector }), y: v(on('things')) },
    ['x', 'y'],
  ],
  [
    'a mutator between',
    { w: m(), x: m(), y: m({ bundle: undefined }), z: m() },
    ['wx', '(y)', 'z'],
  ],
  [
    'a mutator between that is off',
    { x: m(), y: m({ mode: 'off', bundle: undefined }), z: m() },
    ['xz'],
  ],
  ['a trial between mutators', { x: m(), y: m({ mode: 'warn' }), z: m() }, ['x', 'y', 'z']],
  ['reinvocation before another mutator', { x: m(again), y: m(again), z: m() }, ['x', 'y', 'z']],
  [
    'reinvocation after another',
    { w: m({ ...again, bundle: undefined }), x: m(again), y: m(again) },
    ['(w)', 'x', 'y'],
  ],
  ['reinvocation', { x: m(), y: m(again), z: m(again) }, ['x', 'yz']],
  [
    "a mutator's condition on the object",
    { x: m(condition('object.a')), y: m(condition('object.a')) },
    ['x', 'y'],
  ],
  ['keepOwnFunction', { x: v(), y: v({ keepOwnFunction: true }) }, ['x', '(y)']],
])('members that differ in %s', (_, functions, expected) => {
  expect(groups(functions)).toEqual(expected);
});

test("a cluster's modes decide its webhooks, which have distinct names and one timeout", () => {
  const functions = {
    x: v({ timeoutSeconds: 3 }),
    y: v(on('things')),
    z: v({ objectSelector: selector }),
  };
  expect(webhooks(functions, { modes: { x: 'warn' } })).toMatchObject([
    { name: 'b-validator.platform.gatehouse.dev', failurePolicy: 'Ignore', timeoutSeconds: 10 },
    { name: 'b-validator.2.platform.gatehouse.dev', failurePolicy: 'Fail', timeoutSeconds: 10 },
    {
      name: 'b-validator.3.platform.gatehouse.dev',
      objectSelector: { matchExpressions: [{ key: 'a' }] },
    },
  ]);
  const [{ rules, objectSelector, clientConfig }] = webhooks(functions);
  expect([rules.map(({ resources }) => resources), objectSelector]).toEqual([
    [['pods'], ['things']],
    {},
  ]);
  expect(clientConfig.url).toBe('https://{{host}}/b-validator/prod.x.y.z/{{token}}');
});

test.each([
  [{ x: m(), y: m({ timeoutSeconds: 4 }) }, 14],
  [{ x: m(), y: m({ params: { bounded: true } }) }, 10],
  [{ w: m(), x: m(), y: m(), z: m() }, 30],
])('mutators that may take their time add up their timeouts: %#', (functions, timeoutSeconds) => {
  expect(webhooks(functions)).toMatchObject([{ timeoutSeconds }]);
});

test('its RBAC is the union of the members that are on in that cluster', () => {
  const functions = { x: v(reads('configmaps')), y: v(reads('services')), z: v(reads('nodes')) };
  const { accounts, prerequisites } = release(functions, { modes: { z: 'off' } });
  const { rules } = prerequisites.find(({ kind }) => kind === 'ClusterRole');
  expect(accounts).toEqual(['b-validator']);
  expect(rules.flatMap(({ resources }) => resources)).toEqual(['configmaps', 'services']);
});

test.each([
  [{ x: v(), 'b-validator': v({ bundle: undefined }) }, 'x.bundle: gives the name b-validator'],
  [{ x: v({ bundle: undefined, keepOwnFunction: true }) }, 'applies only with bundle'],
  [{ x: v({ bundle: 'b'.repeat(31) }) }, 'must be up to 30 lower-case'],
  [{ audit: { bundle: 'b' } }, 'audit.bundle: does not apply to a job'],
  [
    { x: v(reads('nodes')), y: v({ inVpc: false }) },
    'y.inVpc: is false, and x puts b-validator in the VPC',
  ],
  [
    { x: v({ reservedConcurrency: 2 }), y: v() },
    'y.reservedConcurrency: is not set, and that of x would cap all of b-validator',
  ],
  [
    { x: v({ params: { layer: { name: 'one' } } }), y: v({ params: { layer: { name: 'two' } } }) },
    'y.bundle: needs the layer two, and b-validator has one',
  ],
])('a bundle that cannot be built is refused: %#', (functions, message) => {
  expect(() => release(functions)).toThrow(message);
});
