import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { ConfigMap, Deployment, PodEviction, Role, Secret } from '../../../shared/index.ts';
import { wakerHandler } from '../../../shared/lambda/waker-handler.ts';
import { mergeNotices } from '../../../shared/wake/notices.ts';

const TOKEN = 'the-token-of-cluster-prod';
const operations = ['CREATE', 'UPDATE', 'DELETE'];
const targets = [ConfigMap, Secret, Role, PodEviction, { ...Deployment, subresource: 'scale' }].map(
  (resource) => ({ ...resource, operations }),
);
let server, calls, isSilent;

beforeAll(async () => {
  server = createServer(async (request, response) => {
    const input = JSON.parse(await text(request));
    calls.push({ headers: request.headers, ...input });
    const MD5OfMessageBody = createHash('md5').update(input.MessageBody).digest('hex');
    if (!isSilent) response.end(JSON.stringify({ MD5OfMessageBody }));
  });
  vi.stubEnv('GATEHOUSE_QUEUES_ENDPOINT', `http://${await listenOnLoopback(server)}`);
  vi.stubEnv('GATEHOUSE_QUEUES', 'http://127.0.0.1:1/123456789012');
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'platform-_wake');
  vi.stubEnv('_X_AMZN_TRACE_ID', 'Root=1-2-3;Lineage=1:abcdef12:15');
});
afterAll(() => closeNow(server));
beforeEach(() => {
  [calls, isSilent] = [[], false];
});

/** Sends one review to the waker, and gives its answer and its log line. */
async function review(resource, request, { cluster = 'prod', sendSecrets = false } = {}) {
  const logs = [];
  const auth = { auth: { type: 'path' } };
  const handler = wakerHandler(
    { policies: [] },
    {
      deployment: 'platform',
      function: '_wake',
      clusters: { prod: auth, idle: auth },
      woken: [{ name: 'job', clusters: ['prod'], targets, sendSecrets }],
    },
    { readSecret: async () => JSON.stringify({ token: TOKEN }), write: (line) => logs.push(line) },
  );
  const { group, version, kind, plural, subresource } = resource;
  const { body } = await handler({
    rawPath: `/job-wake/${cluster}/${TOKEN}`,
    headers: { 'content-type': 'application/json' },
    requestContext: { http: { method: 'POST' } },
    body: JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: {
        uid: '1',
        operation: 'CREATE',
        kind: resource.sends ?? { group, version, kind },
        resource: { group, version, resource: plural },
        subResource: subresource,
        namespace: 'web',
        name: 'one',
        object: { metadata: { labels: { private: 'label' } }, data: { password: 'hunter2' } },
        ...request,
      },
    }),
  });
  expect(JSON.parse(body).response).toEqual({ uid: '1', allowed: true });
  return logs[0];
}

const sentWrite = () => JSON.parse(calls[0].MessageBody).notices[0].write;

test("a message names the object, in its cluster's group, and holds nothing of it", async () => {
  const line = await review(Secret, {}, { sendSecrets: true });
  expect(calls).toMatchObject([
    { QueueUrl: expect.stringMatching(/\/platform_job\.fifo$/), MessageGroupId: 'prod' },
  ]);
  expect(sentWrite()).toEqual({
    operation: 'CREATE',
    group: '',
    version: 'v1',
    kind: 'Secret',
    plural: 'secrets',
    namespace: 'web',
    name: 'one',
  });
  expect(line).toMatchObject({ event: 'wake', function: 'job-wake', name: 'one', Wakes: 1 });
  expect(JSON.stringify([calls, line])).not.toMatch(/hunter2|private/);
  // With this header, Lambda would take a long wait for a loop and stop it.
  expect(calls[0].headers).not.toHaveProperty('x-amzn-trace-id');
});

test.each([
  ['sendSecrets is not set', Secret, {}],
  ['it is a dry run', ConfigMap, { dryRun: true }],
  ['the job is not woken by this CREATE', Deployment, {}],
  ['the mode is off', ConfigMap, {}, { cluster: 'idle' }],
  ["it is the job's own write", ConfigMap, { userInfo: { groups: ['gatehouse:platform:job'] } }],
  [
    "it is the job's own write",
    ConfigMap,
    { userInfo: { username: 'system:serviceaccount:gatehouse-platform:job' } },
  ],
])('a stale webhook wakes nothing if %s', async (skipped, resource, request, options = {}) => {
  expect(await review(resource, request, options)).toMatchObject({ skipped });
  expect(calls).toEqual([]);
});

test.each([
  [PodEviction, 'Pod'],
  [
    { ...targets.at(-1), sends: { group: 'autoscaling', version: 'v1', kind: 'Scale' } },
    'Deployment',
  ],
])('a write to a subresource is an update of its object', async (resource, kind) => {
  await review(resource, {});
  expect(sentWrite()).toMatchObject({ operation: 'UPDATE', group: resource.group, kind });
});

test('a name that is too long for a message is left out', async () => {
  await review(Role, { name: '\u0001'.repeat(100) });
  expect(sentWrite()).toMatchObject({ kind: 'Role', name: '' });
});

test('a write is allowed although the queue does not answer', async () => {
  isSilent = true;
  expect(await review(ConfigMap, {})).toMatchObject({
    error: 'gave up after 1.5 s',
    WakeFailures: 1,
  });
});

test('any number of the longest notices merge into one message that SQS takes', () => {
  const notices = Array.from({ length: 1000 }, (_, at) => {
    const fields = ['group', 'version', 'kind', 'plural', 'namespace', 'name', 'replaces'];
    const write = Object.fromEntries(fields.map((key) => [key, `${at}`.padEnd(253, 'x')]));
    return { at, stored: false, write: { ...write, operation: 'UPDATE' } };
  });
  const merged = mergeNotices(notices);
  expect(JSON.stringify(merged).length).toBeLessThan(256 * 1024 - 1000);
  expect(merged.slice(0, 3)).toEqual([{ at: 0 }, { at: 899 }, notices[900]]);
});
