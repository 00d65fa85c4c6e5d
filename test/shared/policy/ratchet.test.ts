import { expect, test } from 'vitest';
import allowedImages from '../../../functions/allowed-images/index.ts';
import podSecurity from '../../../functions/pod-security/index.ts';
import { defineValidator, labelChangesOf, Pod, PodExec } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { runPolicy } from '../../../shared/policy/run-policy.ts';
import { requestFor, reviewFor } from '../../../shared/review/request-for.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { handlerFor } from '../../harness/handler.ts';
import { deployment, pod } from '../../harness/objects.ts';

function noHostNamespaces({ object, deny }) {
  for (const field of ['hostPID', 'hostIPC']) {
    if (object.spec[field]) deny(`spec.${field}`, 'is true; remove it');
  }
}
const held = {
  name: 'a',
  finalizers: ['example.com/hold'],
  deletionTimestamp: '2030-01-01T00:00:00Z',
};
const stored = pod(held, { hostPID: true });
const released = pod({ ...held, finalizers: [] }, { hostPID: true });

function update(validate, object, settings) {
  return handlerFor(defineValidator({ on: [Pod], validate }), settings).review(
    reviewFor(object, { operation: 'UPDATE', oldObject: stored }),
  );
}

test('a finalizer can be removed from a Pod that already breaks the rule, with a warning', async () => {
  expect(await update(noHostNamespaces, released)).toMatchObject({
    allowed: true,
    warnings: [
      'policy (already so before this update): spec.hostPID: is true; remove it (Pod default/a)',
    ],
  });
});

test('a new violation is denied, even on an object that is being deleted', async () => {
  const { status } = await update(noHostNamespaces, pod(held, { hostPID: true, hostIPC: true }));
  expect(status.details.causes.map(({ field }) => field)).toEqual(['spec.hostPID', 'spec.hostIPC']);
});

test('the config can turn it off', async () => {
  expect((await update(noHostNamespaces, released, { ratchet: false })).allowed).toBe(false);
});

test.each([
  [
    'who is asking',
    ({ request, deny }) =>
      request.userInfo.username !== 'admin' && deny('', 'only admin may write'),
  ],
  ['what the requester lacks', ({ request, deny }) => request.userInfo.extra ?? deny('', 'no MFA')],
  ['the change', ({ oldObject, deny }) => oldObject && deny('', 'is frozen')],
  ['the operation', ({ request, deny }) => request.operation === 'UPDATE' && deny('', 'is frozen')],
  [
    'the change, and crashes without one',
    ({ oldObject, deny }) => oldObject.spec && deny('', 'is frozen'),
  ],
])('a rule about %s still denies', async (_, validate) => {
  expect(await update(validate, released, { failurePolicy: 'Ignore' })).toMatchObject({
    allowed: false,
    status: { code: 403 },
  });
});

function noLongArgs({ object, deny }) {
  for (const [at, { args = [] }] of object.spec.containers.entries()) {
    if (args[0]?.length > 3) deny(`spec.containers[${at}].args[0]`, 'is too long');
    for (const arg of args) if (arg === '-x') deny('', 'uses -x');
  }
}
const good = { name: 'good' };
const bad = { name: 'bad', args: ['long', '-x'] };

test.each([
  ['moves the container', [good, bad], true],
  ['repairs one of two violations', [{ ...bad, args: ['long'] }], true],
  ['puts the violation in another container', [{ ...bad, name: 'other' }], false],
  ['makes the value worse', [{ ...bad, args: ['longer', '-x'] }], false],
  ['repeats a violation', [{ ...bad, args: ['long', '-x', '-x'] }], false],
])('an update that %s', async (_, containers, allowed) => {
  const oldObject = pod('a', { containers: [bad] });
  const request = reviewFor(pod('a', { containers }), { operation: 'UPDATE', oldObject });
  const { review } = handlerFor(defineValidator({ on: [Pod], validate: noLongArgs }));
  expect((await review(request)).allowed).toBe(allowed);
});

test.each([
  ['is only about updates', { operations: ['UPDATE'] }],
  ['is about updates and execs', { operations: ['UPDATE'], on: [Pod, PodExec] }],
  ['is about updates, also of status', { operations: ['UPDATE'], on: [Pod, labelChangesOf(Pod)] }],
  ['reads the cluster', { access: [{ resource: Pod, verbs: ['get'] }] }],
])('a policy that %s is not ratcheted', async (_, declared) => {
  const bound = bindPolicy(defineValidator({ on: [Pod], validate: noHostNamespaces, ...declared }));
  const request = requestFor(released, { operation: 'UPDATE', oldObject: stored });
  const decision = await runPolicy(bound, request, { place: {}, connect: () => ({}) });
  expect(decision.verdict).toBe('deny');
});

const running = (app, more) =>
  deployment('web', { containers: [{ name: 'app', ...app }], ...more });

test('an image can be repaired one rule at a time, and in no other way change', async () => {
  const params = { registries: ['ghcr.io/acme'], forbidLatest: true, requireDigest: true };
  const policy = testPolicy(allowedImages, { params });
  const images = ['nginx', 'evil/miner', 'ghcr.io/acme/a'].flatMap((name) =>
    [':latest', ':1', `@sha256:${'a'.repeat(64)}`].map((version) => name + version),
  );
  const offencesOf = (image) => [
    ...(image.startsWith('ghcr') ? [] : [image.split(/[:@]/)[0]]),
    ...(image.endsWith('latest') ? ['latest'] : []),
    ...(image.includes('@') ? [] : ['no digest']),
  ];
  for (const [before, after] of images.flatMap((one) => images.map((other) => [one, other]))) {
    const [old, now] = [before, after].map(offencesOf);
    const repairs = now.length < Math.max(1, old.length) && now.every((one) => old.includes(one));
    const { allowed } = await policy.update(running({ image: before }), running({ image: after }));
    expect(allowed, `${before} to ${after}`).toBe(repairs || before === after);
  }
});

test('fewer host ports do not excuse another', async () => {
  const on = (...ports) =>
    running({ ports: ports.map((containerPort) => ({ containerPort })) }, { hostNetwork: true });
  const policy = testPolicy(podSecurity);
  expect((await policy.update(on(8080, 8081), on(22))).allowed).toBe(false);
  expect((await policy.update(on(8080, 8081), on(8081))).allowed).toBe(true);
});

test.each([
  ['metadata.name', ['a', 'b'], ['c'], false],
  ['spec.containers[*].image', ['a', 'b'], ['c'], false],
  ['spec.hostPID', ['a', 'b'], ['c'], false],
  ['spec.hostPID', ['a', 'other'], ['c'], true],
  ['metadata.name', ['a', 'other'], ['c'], false],
])('at %s, messages %j that become %j', async (field, before, after, allowed) => {
  const validate = ({ object, deny }) => {
    for (const word of object.spec.words) deny(word === 'other' ? 'spec.other' : field, word);
  };
  const [old, now] = [before, after].map((words) => pod('a', { hostPID: true, words }));
  const policy = testPolicy(defineValidator({ on: [Pod], validate }));
  expect((await policy.update(old, now)).allowed).toBe(allowed);
});

test('a condition that only a server can evaluate held before, if what it reads is unchanged', async () => {
  const expression = "object.metadata.?labels.orValue({}).all(k, v, v.find('x') == '')";
  const matchConditions = [{ name: 'a', expression }];
  const policy = testPolicy(
    defineValidator({ on: [Pod], matchConditions, validate: noHostNamespaces }),
  );
  const old = pod({ name: 'a', labels: { a: 'x' } }, { hostPID: true, hostIPC: true });
  const repaired = (labels) => policy.update(old, pod({ name: 'a', labels }, { hostPID: true }));
  expect((await repaired({ a: 'x' })).allowed).toBe(true);
  expect((await repaired({ a: 'y' })).allowed).toBe(false);
});
