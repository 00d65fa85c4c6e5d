import { describe, expect, test } from 'vitest';
import { defineValidator, Pod } from '../../../shared/index.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { handlerFor, TOKEN } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';

const policy = defineValidator({
  on: [Pod],
  timeoutSeconds: 2,
  validate({ name, deny, warn }) {
    if (name === 'crash') throw new Error('boom');
    if (name === 'hang') return new Promise(() => {});
    warn('mind the gap');
    if (name !== 'bad') return;
    deny('metadata.name', 'is bad');
    deny('spec', 'is worse');
  },
});
const good = reviewFor(pod('good'));

describe.each(['admission.k8s.io/v1', 'admission.k8s.io/v1beta1'])('%s', (apiVersion) => {
  test.each([
    ['good', true],
    ['bad', false],
    ['crash', false],
    ['hang', false],
  ])('the verdict on %s is HTTP 200, complete, and one log line', async (name, allowed) => {
    const { send, logs } = handlerFor(policy);
    const review = { ...reviewFor(pod(name)), apiVersion };
    const { uid } = review.request;
    expect(await send(review)).toMatchObject({
      status: 200,
      body: { apiVersion, kind: 'AdmissionReview', response: { uid, allowed } },
    });
    expect(logs).toMatchObject([{ uid, name, allowed }]);
  });
});

test('a denial has a code, a reason, every cause and its warnings', async () => {
  expect(await handlerFor(policy).review(reviewFor(pod('bad')))).toMatchObject({
    warnings: ['mind the gap'],
    status: {
      code: 403,
      reason: 'Forbidden',
      message: '2 violations:\n- metadata.name: is bad\n- spec: is worse',
      details: {
        name: 'bad',
        kind: 'Pod',
        causes: [{ field: 'metadata.name', message: 'is bad' }, { field: 'spec' }],
      },
    },
  });
});

test("a validator's allow has its warnings, and neither patch nor status", async () => {
  expect(await handlerFor(policy).review(good)).toEqual({
    uid: good.request.uid,
    allowed: true,
    warnings: ['mind the gap'],
  });
});

test.each([
  [
    'a charset suffix',
    JSON.stringify(good),
    { headers: { 'content-type': 'Application/JSON; charset=utf-8' } },
  ],
  [
    'a base64 body',
    Buffer.from(JSON.stringify(good)).toString('base64'),
    { isBase64Encoded: true },
  ],
  ["the API server's query", good, { rawQueryString: 'timeout=10s' }],
  [
    'two 1.5 MB objects',
    reviewFor(pod({ name: 'good', annotations: { a: 'x'.repeat(3_000_000) } })),
    {},
  ],
])('accepts %s', async (_, body, event) => {
  expect((await handlerFor(policy).send(body, event)).body.response.allowed).toBe(true);
});

const withRequest = (changes) => ({ ...good, request: { ...good.request, ...changes } });
test.each([
  [405, 'must be POST', undefined, { method: 'GET' }],
  [404, 'paths are /<function>/<cluster>/<token>', good, { path: '/' }],
  [404, 'no webhook has this path', good, { path: `/other/prod/${TOKEN}` }],
  [404, 'no webhook has this path', good, { path: `/policy/prod/${TOKEN}/more` }],
  [
    415,
    'must be application/json',
    good,
    { headers: { 'content-type': 'application/json-patch+json' } },
  ],
  [415, 'must be application/json', good, { headers: { 'content-type': undefined } }],
  [400, 'the body is empty', '', {}],
  [400, 'not valid JSON', '{"request":', {}],
  [400, 'the body must be of type object', '[]', {}],
  [400, 'request is missing', { ...good, request: undefined }, {}],
  [
    400,
    'apiVersion must be admission.k8s.io/v1 or',
    { ...good, apiVersion: 'admission.k8s.io/v2' },
    {},
  ],
  [
    400,
    'request.uid is empty; request.operation must be CREATE or',
    withRequest({ uid: '', operation: 'PATCH' }),
    {},
  ],
  [400, 'request.object is missing from this CREATE', withRequest({ object: null }), {}],
  [400, 'nested more than 512 deep', '['.repeat(100_000) + ']'.repeat(100_000), {}],
  [413, 'larger than 6000000 bytes', ' '.repeat(6_000_001), {}],
  [401, 'credential is unknown', '{not even parsed', { path: '/policy/prod/wrong' }],
  [401, 'credential is unknown', good, { path: `/policy/prod/${TOKEN.slice(0, -1)}` }],
  [
    401,
    'credential is unknown',
    good,
    { path: '/policy/prod', headers: { authorization: `Bearer ${TOKEN}` } },
  ],
  [401, 'credential is unknown', good, { path: `/policy/constructor/${TOKEN}` }],
  [401, 'credential is unknown', good, { path: `/policy/${TOKEN}` }],
])('answers %i, saying "%s"', async (code, message, body, event) => {
  const { send, logs } = handlerFor(policy);
  const answer = await send(body, event);
  expect(answer).toMatchObject({
    status: code,
    body: { kind: 'Status', code, message: expect.stringContaining(message) },
  });
  expect(logs).toMatchObject([
    { event: 'refused', status: code, cluster: expect.stringMatching(/^(prod|_unknown)$/) },
  ]);
  expect(JSON.stringify([answer, logs])).not.toContain(TOKEN.slice(0, -1));
});

test('a secret that is not in the layout gives 503, and is not quoted', async () => {
  const { send, logs } = handlerFor(policy, { readSecret: async () => 'pasted-as-plain-text' });
  expect((await send(good)).status).toBe(503);
  expect(JSON.stringify(logs)).toContain('must be a JSON object');
  expect(JSON.stringify(logs)).not.toContain('pasted-as');
});

test.each([
  ['good', `/policy/prod/${TOKEN}`, ['Allowed', 'durationMs']],
  ['bad', `/policy/prod/${TOKEN}`, ['Denied', 'durationMs']],
  ['crash', `/policy/prod/${TOKEN}`, ['Errors', 'durationMs']],
  ['hang', `/policy/prod/${TOKEN}`, ['Timeouts', 'durationMs']],
  ['good', '/policy/prod/wrong', ['RefusedCallers']],
])('the line for %s at %s is embedded metrics %j', async (name, path, metrics) => {
  const { send, logs } = handlerFor(policy);
  await send(reviewFor(pod(name)), { path });
  const [line] = logs;
  const [{ Namespace, Dimensions, Metrics }] = line._aws.CloudWatchMetrics;
  expect([Namespace, typeof line._aws.Timestamp]).toEqual(['Gatehouse', 'number']);
  expect(Metrics.map(({ Name }) => [Name, typeof line[Name]])).toEqual(
    metrics.map((metric) => [metric, 'number']),
  );
  expect(Dimensions.map((set) => set.map((dimension) => line[dimension]).join())).toEqual([
    'platform',
    'platform,policy',
    'platform,prod',
  ]);
});

test('a policy gets less time when the API server says that it will wait for less', async () => {
  const timed = defineValidator({ on: [Pod], validate: (c) => c.warn(String(c.remainingMs())) });
  const remaining = async (rawQueryString) =>
    Number((await handlerFor(timed).send(good, { rawQueryString })).body.response.warnings[0]);
  expect(await remaining('timeout=2s')).toBeLessThanOrEqual(1600);
  expect(await remaining('timeout=10s')).toBeGreaterThan(1600);
});

test('the log names the user who asked, whatever the policy does to its context', async () => {
  const editing = defineValidator({
    on: [Pod],
    validate: ({ request }) => void Object.assign(request.userInfo, { username: 'another' }),
  });
  const { send, logs } = handlerFor(editing);
  await send(good);
  expect(logs).toMatchObject([{ user: good.request.userInfo.username }]);
});
