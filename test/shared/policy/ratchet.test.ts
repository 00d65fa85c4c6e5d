import { expect, test } from 'vitest';
import { defineValidator, Pod } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { runPolicy } from '../../../shared/policy/run-policy.ts';
import { requestFor, reviewFor } from '../../../shared/review/request-for.ts';
import { handlerFor } from '../../harness/handler.ts';
import { pod } from '../../harness/objects.ts';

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
  ['reads the cluster', { access: [{ resource: Pod, verbs: ['get'] }] }],
])('a policy that %s is not ratcheted', async (_, declared) => {
  const bound = bindPolicy(defineValidator({ on: [Pod], validate: noHostNamespaces, ...declared }));
  const request = requestFor(released, { operation: 'UPDATE', oldObject: stored });
  const decision = await runPolicy(bound, request, { place: {}, connect: () => ({}) });
  expect(decision.verdict).toBe('deny');
});
