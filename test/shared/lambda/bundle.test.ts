import { expect, onTestFinished, test, vi } from 'vitest';
import { defineMutator, defineValidator, Pod, Service } from '../../../shared/index.ts';
import { judgeTogether } from '../../../shared/lambda/bundle.ts';
import { webhookHandler } from '../../../shared/lambda/webhook-handler.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { reviewFor } from '../../../shared/review/request-for.ts';
import { simulatedRequest } from '../../../shared/simulator/request.ts';
import { TOKEN } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';

const validator = (validate, more) => defineValidator({ on: [Pod], validate, ...more });
const mutator = (mutate, more) => defineMutator({ on: [Pod], mutate, ...more });
const refuses = (field, options) => validator(({ deny }) => deny(field, 'is wrong', options));
const labels = (edit) => (context) => {
  context.object.metadata.labels ??= {};
  edit(context.object.metadata.labels, context);
};

/** Calls the function `pods` of the cluster `prod`. A member is a policy, or `{ use, …settings }`. */
async function call(members, { path = 'pods/prod', object = pod('web'), ...request } = {}) {
  const policies = Object.entries(members).map(([name, member]) => {
    const { use = member, mode = 'enforce', filter = {}, ...settings } = member.use ? member : {};
    return { name, bound: bindPolicy(use, settings), filter, modes: { prod: mode } };
  });
  const logs = [];
  const clusters = { prod: { auth: { type: 'path' } } };
  const { statusCode, body } = await webhookHandler(
    { policies },
    { deployment: 'platform', function: 'pods', bundle: 'team', clusters },
    {
      readSecret: async () => JSON.stringify({ token: TOKEN }),
      write: (...lines) => logs.push(...lines),
      judgeTogether,
    },
  )({
    rawPath: `/${path}/${TOKEN}`,
    headers: { 'content-type': 'application/json' },
    requestContext: { http: { method: 'POST' } },
    body: JSON.stringify({ ...reviewFor(object), request: simulatedRequest(object, request) }),
  });
  const { response } = JSON.parse(body);
  const patch = response?.patch && JSON.parse(Buffer.from(response.patch, 'base64'));
  const verdicts = logs.map((line) => `${line.function} ${line.verdict}`);
  return { ...response, statusCode, patch, logs, verdicts };
}

test('verdicts are waited for when a library has replaced the global Promise', async () => {
  vi.stubGlobal('Promise', class extends Promise {});
  onTestFinished(() => vi.unstubAllGlobals());
  const refusesLater = async ({ deny }) => deny(await 'spec', 'is wrong');
  const { verdicts } = await call({
    watched: validator(refusesLater),
    bounded: validator(refusesLater, { bounded: true }),
    crashes: validator(async () => null.boom),
  });
  expect(verdicts).toEqual(['watched deny', 'bounded deny', 'crashes error']);
});

test("one denial lists every policy's violations, each with its policy's name", async () => {
  const { status, logs } = await call({
    crashes: validator(() => null.boom),
    one: refuses('spec.a', { code: 422 }),
    passes: validator(() => {}),
    two: refuses(''),
  });
  expect(status.message.split('\n')).toEqual([
    '3 violations:',
    '- one: spec.a: is wrong',
    '- two: is wrong',
    expect.stringMatching(/^- crashes could not judge this request: it failed/),
  ]);
  expect(status.code).toBe(422);
  expect(status.details.causes[0]).toMatchObject({ field: 'spec.a', message: 'one: is wrong' });
  expect(logs).toMatchObject([
    { function: 'crashes', bundle: 'team', Errors: 1 },
    { function: 'one', Denied: 1 },
    { function: 'passes', Allowed: 1 },
    { function: 'two', Denied: 1 },
  ]);
});

test('each member keeps its mode, exemptions and scope', async () => {
  const use = refuses('spec');
  const answer = await call({
    warns: { use, mode: 'warn' },
    audits: { use, mode: 'audit' },
    off: { use, mode: 'off' },
    exempt: { use, exemptions: [{ reason: 'old', names: ['web'] }] },
    elsewhere: { use, exemptNamespaces: ['default'] },
    selects: { use, filter: { objectSelector: { matchLabels: { tier: 'db' } } } },
    services: validator(({ deny }) => deny('', 'no'), { on: [Service] }),
  });
  expect(answer).toMatchObject({
    allowed: true,
    warnings: ['warns: spec: is wrong (Pod default/web)'],
    auditAnnotations: { violations: 'audits: spec: is wrong' },
    verdicts: ['warns warn', 'audits audit', 'off skip', 'exempt exempt'],
  });
});

test('an object selector takes the old labels too', async () => {
  const selects = { use: refuses('spec'), filter: { objectSelector: { matchLabels: { a: 'b' } } } };
  const oldObject = pod({ name: 'web', labels: { a: 'b' } });
  const members = { selects: { ...selects, ratchet: false } };
  expect((await call(members, { operation: 'UPDATE', oldObject })).allowed).toBe(false);
  expect(await call(members)).toMatchObject({ allowed: true, verdicts: ['selects skip'] });
});

test('no validator sees what another did to the request', async () => {
  let seen;
  const request = { operation: 'UPDATE', oldObject: pod('web') };
  const vandal = validator(({ object, oldObject, request }) => {
    for (const each of [object, oldObject]) each.spec.containers.shift();
    object.metadata.name = 'other';
    request.userInfo.groups.push('system:masters');
    request.kind.kind = 'Service';
  });
  const witness = validator(({ object, oldObject, request }) => {
    const counts = [object, oldObject].map(({ spec }) => spec.containers.length);
    seen = [counts, object.metadata.name, request.userInfo.groups, request.kind.kind];
  });
  await call({ vandal, witness }, request);
  expect(seen).toEqual([[1, 1], 'web', ['system:authenticated'], 'Pod']);
});

test('mutators run in order and make one patch, without the edits of a trial or a crash', async () => {
  const { patch } = await call({
    first: mutator(labels((all) => Object.assign(all, { order: 'a' }))),
    trial: { use: mutator(labels((all) => Object.assign(all, { order: 'x' }))), mode: 'warn' },
    crashes: {
      use: mutator(labels((all) => Object.assign(all, { order: 'y' }).boom())),
      failurePolicy: 'Ignore',
    },
    last: mutator(labels((all) => Object.assign(all, { order: `${all.order}b` }))),
  });
  expect(patch).toEqual([{ op: 'add', path: '/metadata/labels', value: { order: 'ab' } }]);
});

test('a mutator sees the defaults of what the one before it added', async () => {
  const { patch } = await call({
    adds: mutator(({ object }) => void object.spec.containers.push({ name: 'b', image: 'proxy' })),
    pins: mutator(
      ({ object }) => void Object.assign(object.spec.containers[1], { image: 'proxy:1' }),
    ),
  });
  expect(patch).toMatchObject([{ value: { image: 'proxy:1', imagePullPolicy: 'Always' } }]);
});

test('an IfNeeded mutator runs again after a later one, and a refusal carries no patch', async () => {
  const again = { reinvocationPolicy: 'IfNeeded' };
  const counts = mutator(
    labels((all) => Object.assign(all, { saw: all.late ?? 'nothing' })),
    again,
  );
  const late = mutator(
    labels((all) => Object.assign(all, { late: 'yes' })),
    again,
  );
  expect((await call({ counts, late })).patch[0].value).toEqual({ saw: 'yes', late: 'yes' });
  const crashes = mutator(() => null.boom);
  expect(await call({ late, crashes })).toMatchObject({ allowed: false, patch: undefined });
});

test('a path runs only the policies that it names, and allows for one that has left', async () => {
  const members = { one: refuses('a'), two: refuses('b') };
  const { status, warnings, logs } = await call(members, { path: 'pods/prod.two.gone' });
  expect(status.message).toBe('two: b: is wrong');
  expect(warnings).toEqual([
    'gone is no longer in pods; run `gatehouse install --cluster prod` to remove its webhook',
  ]);
  expect(logs.at(-1)).toMatchObject({ function: 'pods', StaleWebhookCalls: 1 });
  expect((await call(members, { path: 'pods/prod.gone' })).allowed).toBe(true);
});

test("a member's own path answers as its own function did, and no other path is served", async () => {
  const members = { one: refuses('a'), two: refuses('b') };
  expect((await call(members, { path: 'two/prod' })).status.message).toBe('b: is wrong');
  expect((await call(members, { path: 'three/prod' })).statusCode).toBe(404);
  expect((await call(members, { path: 'pods/other.one' })).statusCode).toBe(401);
});

test('no mutator runs after one has refused', async () => {
  const crashes = mutator(() => null.boom);
  expect((await call({ first: crashes, second: crashes })).verdicts).toEqual(['first error']);
});

test('a member may freeze the object that it is given', async () => {
  const freezes = validator(({ object, deny }) =>
    deny('', Object.freeze(object).spec.containers[0].name),
  );
  expect((await call({ one: freezes, two: freezes })).verdicts).toEqual(['one deny', 'two deny']);
});
