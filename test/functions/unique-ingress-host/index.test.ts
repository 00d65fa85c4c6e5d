import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import uniqueIngressHost from '../../../functions/unique-ingress-host/index.ts';
import { Unavailable } from '../../../shared/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';

const ingress = (namespace, name, ...hosts) => ({
  metadata: { namespace, name },
  spec: { rules: hosts.map((host) => ({ host })) },
});
const shop = ingress('web', 'shop', 'shop.example', undefined);
const payroll = ingress('finance', 'payroll', 'pay.example');

function policyWith(params) {
  const pages = vi.fn(async function* () {
    yield [shop];
    yield [payroll];
  });
  return { ...testPolicy(uniqueIngressHost, { params, cluster: { pages } }), pages };
}

test('lists each host that is taken, and names the holder only in the same namespace', async () => {
  const object = ingress('web', 'new', 'free.example', 'shop.example', 'pay.example');
  expect((await policyWith().create(object)).messages).toEqual([
    'spec.rules[1].host: "shop.example" is taken by the Ingress "shop"; choose another host, or remove it there first',
    'spec.rules[2].host: "pay.example" is taken by an Ingress in another namespace; choose another host, or remove it there first',
  ]);
});

test.each([
  ['the holder itself', {}, shop, true],
  ['a namesake elsewhere', {}, ingress('other', 'shop', 'shop.example'), false],
  ['a wildcard over a host', {}, ingress('web', 'new', '*.example'), true],
  ['a neighbour', { allowSameNamespace: true }, ingress('web', 'new', 'shop.example'), true],
  ['a stranger', { allowSameNamespace: true }, ingress('web', 'new', 'pay.example'), false],
])('%s, under %j', async (_, params, object, allowed) => {
  expect((await policyWith(params).create(object)).allowed).toBe(allowed);
});

test('reads the cluster only for a host that is newly claimed', async () => {
  const policy = policyWith();
  const clashing = ingress('web', 'old', 'pay.example');
  expect((await policy.create(ingress('web', 'catch-all', undefined))).allowed).toBe(true);
  expect((await policy.update(clashing, clashing)).allowed).toBe(true);
  expect(policy.pages).not.toHaveBeenCalled();
  const wider = ingress('web', 'old', 'pay.example', 'shop.example');
  expect((await policy.update(clashing, wider)).violations).toMatchObject([
    { field: 'spec.rules[1].host' },
  ]);
});

test('a list that breaks off is a failure, not a free host', async () => {
  async function* pages() {
    yield [shop];
    throw new Unavailable('the cluster cannot be read');
  }
  const policy = testPolicy(uniqueIngressHost, { cluster: { pages }, allowFailure: true });
  expect(await policy.create(ingress('web', 'new', 'pay.example'))).toMatchObject({
    allowed: false,
    failure: { code: 503 },
  });
});

const among = (others, params) =>
  testPolicy(uniqueIngressHost, {
    params,
    cluster: {
      async *pages() {
        yield others;
      },
    },
  });

function holding({ namespace, name, ingressClassName, terminating }) {
  const { metadata, spec } = ingress(namespace, name, 'shop.example');
  const deletionTimestamp = terminating ? '2030-01-01T00:00:00Z' : undefined;
  return { metadata: { ...metadata, deletionTimestamp }, spec: { ...spec, ingressClassName } };
}

test('a host on an Ingress that is being deleted is free, with a warning', async () => {
  const going = [holding({ namespace: 'old', name: 'shop', terminating: true })];
  expect(await among(going).create(shop)).toMatchObject({
    allowed: true,
    warnings: [
      'spec.rules[0].host: "shop.example" may still be served for an Ingress in another namespace, which is being deleted',
    ],
  });
});

test('however many share a host, the verdict is that of comparing with each', async () => {
  const place = {
    namespace: fc.constantFrom('a', 'b'),
    name: fc.constantFrom('x', 'y', 'z'),
    ingressClassName: fc.constantFrom(undefined, 'public', 'internal'),
  };
  const stored = fc.uniqueArray(fc.record({ ...place, terminating: fc.boolean() }), {
    selector: ({ namespace, name }) => namespace + name,
  });
  const flags = ['allowSameNamespace', 'perIngressClass', 'holdWhileTerminating'];
  const settings = fc.record(Object.fromEntries(flags.map((flag) => [flag, fc.boolean()])));
  const property = fc.asyncProperty(
    stored,
    fc.record(place),
    settings,
    async (all, own, params) => {
      const classes = (other) => new Set([own, other].flatMap((one) => one.ingressClassName ?? []));
      const rivals = all
        .filter((one) => one.namespace !== own.namespace || !params.allowSameNamespace)
        .filter((one) => one.namespace !== own.namespace || one.name !== own.name)
        .filter((one) => !one.terminating || params.holdWhileTerminating)
        .filter((one) => !params.perIngressClass || classes(one).size < 2);
      const { allowed } = await among(all.map(holding), { ...params }).create(holding(own));
      expect(allowed).toBe(rivals.length === 0);
    },
  );
  await fc.assert(property, { numRuns: 300 });
});
