import { expect, test } from 'vitest';
import { policiesOf } from '../../../infra/config/deployment.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { releaseOf } from '../../../infra/manifests/release.ts';
import { webhooksIn } from '../../../infra/manifests/webhook-configuration.ts';
import { configFile } from '../../harness/files.ts';

function load(wakeOn, entry, { functions, ...config } = {}) {
  const job = `
    import * as k from 'gatehouse';
    export default k.defineJob({
      everyMinutes: 1,
      wakeOn: ${wakeOn},
      access: [{ resource: k.Role, verbs: ['create'] }],
      run() {},
    });`;
  const entries = { job: { use: './job.ts', ...entry }, ...functions };
  return loadDeployment(configFile({ functions: entries, ...config }, { 'job.ts': job }));
}

const webhooksOf = (deployment) =>
  releaseOf(deployment).clusters.map(({ configurations }) => webhooksIn(configurations));
const resourcesOf = ({ rules }) => rules.flatMap(({ resources }) => resources);

test('entries that filter alike share a webhook, which cannot refuse a write', () => {
  const deployment = load(`[
    { on: [k.Role] },
    { on: [k.Pod], objectSelector: { matchLabels: { a: 'b' } }, includeExemptNamespaces: true },
    { on: [k.Service], operations: ['DELETE'] },
  ]`);
  const [webhooks] = webhooksOf(deployment);
  const terms = { failurePolicy: 'Ignore', sideEffects: 'NoneOnDryRun', timeoutSeconds: 3 };
  expect(webhooks).toMatchObject([
    {
      ...terms,
      name: 'job-wake.platform.gatehouse.dev',
      rules: [
        { resources: ['roles'], operations: ['CREATE', 'UPDATE', 'DELETE'] },
        { resources: ['services'], operations: ['DELETE'] },
      ],
      namespaceSelector: { matchExpressions: [{ values: ['kube-system', 'kube-node-lease'] }] },
    },
    {
      ...terms,
      name: 'job-wake.2.platform.gatehouse.dev',
      objectSelector: { matchExpressions: [{ key: 'a' }] },
    },
  ]);
  expect(webhooks[1].namespaceSelector).toEqual({});
  expect(policiesOf(deployment)).toEqual([]);
});

test('a cluster in which the job does not run gets no webhook', () => {
  const clusters = { on: {}, off: { modes: { job: 'off' } }, trial: { modes: { job: 'warn' } } };
  const all = webhooksOf(load('[{ on: [k.Role] }]', {}, { clusters }));
  expect(all.map(({ length }) => length)).toEqual([1, 0, 0]);
});

test('`wake: false` leaves the release as if the job had no `wakeOn`', () => {
  const off = load('[{ on: [k.Role, k.Secret] }]', { wake: false });
  expect(releaseOf(off)).toEqual(releaseOf(load('undefined')));
  expect(off.warnings).toEqual([]);
});

test.each([
  [undefined, [['roles']], [expect.stringContaining('job will not be woken by Secrets; set')]],
  [false, [['roles']], []],
  [true, [['roles', 'secrets', 'secrets']], []],
])('with sendSecrets %s', (sendSecrets, resources, warnings) => {
  const deployment = load('[{ on: [k.Role, k.Secret] }, { on: [k.Secret] }]', { sendSecrets });
  expect(webhooksOf(deployment)[0].map(resourcesOf)).toEqual(resources);
  expect(deployment.warnings).toEqual(warnings);
});

test.each([
  ['[{ on: [] }]', {}, {}, 'functions.job: has an entry of `wakeOn` with no resource in `on`'],
  ['[{ on: [k.PodExec] }]', {}, {}, 'functions.job: has CONNECT in `wakeOn`'],
  ['[{ on: [k.Role], operations: [] }]', {}, {}, 'not one or more of CREATE, UPDATE, DELETE'],
  ["[{ on: [k.Role], operations: ['*'] }]", {}, {}, 'not one or more of CREATE, UPDATE, DELETE'],
  ['undefined', { sendSecrets: true }, {}, 'sendSecrets: does not apply to a job'],
  ['[]', {}, { 'pod-security': { wake: false } }, 'wake: does not apply to a webhook'],
  [
    '[{ on: [k.Role] }]',
    {},
    { 'job-wake': { use: 'pod-security' } },
    'gives its wake webhook the name job-wake, which a function of job-wake has',
  ],
])('refuses %s with %o %o', (wakeOn, entry, functions, message) => {
  expect(() => load(wakeOn, entry, { functions })).toThrow(message);
});

test.each([
  [
    '[{ on: [k.Role] }]',
    { reservedConcurrency: 2 },
    'reservedConcurrency: lets Lambda throttle job',
  ],
  ['undefined', { wake: true }, 'wake: has no effect, since no job of this entry has `wakeOn`'],
])('warns of %s with %o', (wakeOn, entry, warning) => {
  expect(load(wakeOn, entry).warnings).toEqual([expect.stringContaining(warning)]);
});
