import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import * as z from 'zod/mini';
import {
  AnyResource,
  ConfigMap,
  defineMutator,
  defineValidator,
  Pod,
  Secret,
  Unavailable,
} from '../../../shared/index.ts';
import { LAST_APPLIED } from '../../../shared/kubernetes/names.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { shownWarnings } from '../../../shared/policy/decision.ts';
import { NEEDS_A_CLUSTER, runPolicy } from '../../../shared/policy/run-policy.ts';
import { requestFor, reviewFor } from '../../../shared/review/request-for.ts';
import { handlerFor } from '../../harness/handler.ts';
import { namespace, pod } from '../../harness/objects.ts';

const place = { deployment: 'platform', function: 'policy', cluster: 'prod' };
const refuse = ({ deny }) => deny('spec', 'is wrong');

function judge(declaration, { object = pod('a'), settings, ...options } = {}) {
  const define = declaration.mutate ? defineMutator : defineValidator;
  return runPolicy(
    bindPolicy(define({ on: [Pod], ...declaration }), settings),
    requestFor(object),
    { place, ...options },
  );
}

const asShown = (decision) => ({ ...decision, warnings: shownWarnings('policy', decision) });

describe('modes', () => {
  test.each([
    ['enforce', { verdict: 'deny', allowed: false, warnings: [] }],
    ['warn', { verdict: 'warn', allowed: true, warnings: ['policy: spec: is wrong'] }],
    ['audit', { verdict: 'audit', allowed: true, warnings: [], violations: [{ field: 'spec' }] }],
    ['off', { verdict: 'skip', allowed: true, warnings: [], violations: [] }],
  ])('a violation under %s', async (mode, decision) => {
    expect(asShown(await judge({ validate: refuse }, { mode }))).toMatchObject(decision);
  });

  test.each([
    ['enforce', { patch: [{ op: 'add' }], warnings: [] }],
    ['warn', { patch: [], warnings: ['policy: would add /metadata/labels'] }],
    ['audit', { patch: [], warnings: [], violations: [{ message: 'would add /metadata/labels' }] }],
    ['off', { patch: [], warnings: [] }],
  ])('a change under %s', async (mode, decision) => {
    const mutate = ({ object }) => void Object.assign(object.metadata, { labels: { a: 'b' } });
    expect(asShown(await judge({ mutate }, { mode }))).toMatchObject({
      allowed: true,
      ...decision,
    });
  });

  test("audit reaches the API server's audit log", async () => {
    const { review } = handlerFor(defineValidator({ on: [Pod], validate: refuse }), {
      mode: 'audit',
    });
    expect((await review(reviewFor(pod('a')))).auditAnnotations).toEqual({
      violations: 'spec: is wrong',
    });
  });
});

describe('a policy that fails', () => {
  const crash = () => {
    throw new Error('private detail');
  };

  test.each([
    ['Fail', 'enforce', false, 0],
    ['Ignore', 'enforce', true, 1],
    ['Fail', 'warn', true, 1],
    ['Fail', 'audit', true, 0],
  ])('under %s in %s', async (failurePolicy, mode, allowed, warnings) => {
    const decision = await judge({ validate: crash }, { mode, settings: { failurePolicy } });
    expect(decision).toMatchObject({
      verdict: 'error',
      allowed,
      failure: { code: 500, detail: expect.stringContaining('private detail') },
    });
    expect(decision.warnings).toHaveLength(warnings);
    expect(decision.failure.message).toMatch(
      /^policy could not judge this request: it failed; its log has the error, under uid [-\w]+$/,
    );
  });

  test.each([[undefined], [null], ['text'], [Object.create(null)]])(
    'may throw %o',
    async (thrown) => {
      expect(await judge({ validate: () => Promise.reject(thrown) })).toMatchObject({
        verdict: 'error',
        allowed: false,
      });
    },
  );

  test('tells the requester when a dependency is unavailable', async () => {
    const validate = () =>
      Promise.reject(new Unavailable('the registry is down', { cause: 'at 10.0.0.1' }));
    expect((await judge({ validate })).failure).toEqual({
      code: 503,
      message: 'policy could not judge this request: the registry is down',
      detail: 'the registry is down: at 10.0.0.1',
    });
  });

  test('sends no part of a half-made change', async () => {
    const mutate = ({ object }) =>
      void Object.assign(object.spec, { hostname: 'a', priority: Number.NaN });
    expect(await judge({ mutate, failurePolicy: 'Ignore' })).toMatchObject({
      verdict: 'error',
      allowed: true,
      patch: [],
    });
  });

  test.each([
    ['waits for ever', () => new Promise(() => {})],
    ['honours its signal', ({ signal }) => sleep(60_000, undefined, { signal })],
    [
      'loops for ever',
      ({ signal }) => {
        while (!signal.aborted);
      },
    ],
    ['backtracks', () => void /^(a+)+$/.test(`${'a'.repeat(80)}!`)],
  ])('gives a timeout, and aborts its signal, when it %s', async (_, work) => {
    let signal;
    const validate = (context) => {
      signal = context.signal;
      return work(context);
    };
    expect(await judge({ validate }, { deadlineMs: 200 })).toMatchObject({
      verdict: 'timeout',
      allowed: false,
      failure: { code: 503 },
    });
    expect(signal.aborted).toBe(true);
  });

  test.each([true, false])(
    'a quick denial that is not awaited counts, with bounded: %s',
    async (bounded) => {
      const validate = ({ deny }) => void Promise.resolve().then(() => deny('spec', 'is wrong'));
      expect(await judge({ validate, bounded })).toMatchObject({ verdict: 'deny' });
    },
  );

  test('a copy of the context has the same signal', async () => {
    const signals = [];
    await judge({
      validate: (context) => void signals.push({ ...context }.signal, context.signal),
    });
    expect(signals[0]).toBeInstanceOf(AbortSignal);
    expect(signals[0]).toBe(signals[1]);
  });

  test('has 5 s inside a 10 s timeout by default', () => {
    expect(bindPolicy(defineValidator({ on: [Pod], validate() {} }))).toMatchObject({
      deadlineMs: 5000,
      timeoutSeconds: 10,
    });
  });
});

describe('scope', () => {
  const object = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'a' } });

  test.each([
    ['a ConfigMap', object('v1', 'ConfigMap'), 'deny'],
    ["another group's Secret", object('example.com/v1', 'Secret'), 'deny'],
    ['a Secret', object('v1', 'Secret'), 'skip'],
    ['a Lease', object('coordination.k8s.io/v1', 'Lease'), 'skip'],
    ['an Event', object('v1', 'Event'), 'skip'],
    ['an access review', object('authorization.k8s.io/v1', 'SubjectAccessReview'), 'skip'],
    ['a Pod in kube-system', pod({ name: 'a', namespace: 'kube-system' }), 'skip'],
    ['kube-system itself', namespace('kube-system'), 'skip'],
  ])('a wildcard on %s', async (_, sent, verdict) => {
    expect(await judge({ on: [AnyResource], validate: refuse }, { object: sent })).toMatchObject({
      verdict,
    });
  });

  test('a policy can insist on exempt namespaces, and on knowing its kinds', async () => {
    const inSystem = pod({ name: 'a', namespace: 'kube-system' });
    expect(
      await judge({ validate: refuse, includeExemptNamespaces: true }, { object: inSystem }),
    ).toMatchObject({ verdict: 'deny' });
    expect(
      await judge({ validate() {}, onUnexpectedKind: 'fail' }, { object: namespace('a') }),
    ).toMatchObject({ allowed: false, failure: { code: 503 } });
  });

  test('a policy that reads the cluster is skipped, not passed, without one', async () => {
    const access = [{ resource: ConfigMap, verbs: ['get'] }];
    expect(await judge({ access, validate() {} })).toMatchObject({
      verdict: 'skip',
      reason: NEEDS_A_CLUSTER,
    });
  });
});

test.each(['deny', 'throw'])(
  "a Secret's values reach neither reply nor log when a policy uses them to %s",
  async (how) => {
    const plain = 'correct "horse" battery';
    const encoded = Buffer.from(plain).toString('base64');
    const careless = defineValidator({
      on: [Secret],
      validate({ object, deny, warn, log }) {
        const text = `${plain} ${JSON.stringify(plain)} ${JSON.stringify(object)}`;
        log(text, { object });
        warn(text);
        deny('data', text);
        if (how === 'throw') throw new Error(text);
      },
    });
    const { review, logs } = handlerFor(careless, { sendSecrets: true });
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: {
        name: 'db',
        annotations: { [LAST_APPLIED]: JSON.stringify({ stringData: { password: plain } }) },
      },
      data: { password: encoded },
    };
    const everything = JSON.stringify([await review(reviewFor(secret)), logs]);
    expect(everything).toContain('[redacted]');
    expect(everything).not.toMatch(new RegExp(`horse|${encoded}`));
  },
);

test("a mutator's edits to a part of its params do not reach the next request", async () => {
  const policy = defineMutator({
    on: [Pod],
    params: z.object({ labels: z.record(z.string(), z.string()) }),
    mutate({ object, name, params }) {
      object.metadata.labels = params.labels;
      object.metadata.labels[name] = 'seen';
    },
  });
  const { review } = handlerFor(policy, { params: { labels: {} } });
  await review(reviewFor(pod('first')));
  expect((await review(reviewFor(pod('second')))).patch).not.toContain('first');
});
