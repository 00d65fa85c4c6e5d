import { expect, test } from 'vitest';
import haproxyResources from '../../../functions/haproxy/resources.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import {
  clusterOf,
  endpointSlice,
  exampleConfig,
  ingress,
  newCertificate,
  service,
  tlsSecret,
} from '../../harness/haproxy.ts';
import { describeWith } from '../../harness/parts.ts';

const policyWith = (...objects) =>
  testPolicy(haproxyResources, { timeoutSeconds: 30, cluster: clusterOf(objects) });
const example = (...objects) =>
  policyWith(exampleConfig(), service('web'), endpointSlice('web'), ...objects);

describeWith(['haproxy'], 'haproxy-resources', () => {
  test('without a config, it allows and says so', async () => {
    expect(await policyWith().create(ingress('a'))).toMatchObject({
      allowed: true,
      warnings: ['HAProxyTemplateConfig haproxy/haproxy does not exist, so nothing was checked'],
    });
  });

  test('judges only the kinds that the config asks it to', async () => {
    const bad = service('web', { notes: { 'max-connections': 'many' } });
    expect((await example(ingress('a')).update(service('web'), bad)).messages).toEqual([
      'phase render: haproxy.gatehouse.dev/max-connections: "many" must be a whole number',
    ]);
    const unguarded = exampleConfig((spec) => {
      spec.watchedResources.services.enableValidationWebhook = false;
    });
    expect((await policyWith(unguarded, ingress('a')).create(bad)).allowed).toBe(true);
  });

  test('a config that goes beyond the params blocks writes, but no deletion', async () => {
    const policy = policyWith(
      exampleConfig((spec) => {
        spec.watchedResources.pods = { apiVersion: 'v1', resources: 'pods' };
      }),
    );
    const told = expect.stringMatching(/^phase setup: .* v1 pods may not be read/);
    expect((await policy.create(ingress('a'))).messages).toEqual([told]);
    expect(await policy.delete(ingress('a'))).toMatchObject({ allowed: true, warnings: [told] });
  });

  test('the example warns of what an Ingress refers to and cannot have', async () => {
    const sample = ingress('a', { routes: [{ service: 'absent' }], tls: 'later' });
    sample.spec.defaultBackend = sample.spec.rules[0].http.paths[0].backend;
    expect(await example().create(sample)).toMatchObject({
      allowed: true,
      warnings: [
        'spec.defaultBackend: is ignored; add a rule with the path /',
        'spec.tls: there is no certificate in a TLS Secret "later" yet',
        'spec.rules: there is no Service absent with the port 80 yet',
      ],
    });
  });

  test('the example takes shared certificates, repeated backends, named ports and IPv6', async () => {
    const routes = [
      {},
      { path: '/b' },
      { path: '/c', port: { name: 'http' } },
      { path: '/d', service: 'six' },
    ];
    const policy = example(
      tlsSecret('shared', await newCertificate()),
      ingress('b', { tls: 'shared' }),
      service('six', { notes: { 'max-connections': '10' } }),
      endpointSlice('six', { addresses: ['fd00::1', 'fd00::2'] }),
    );
    expect(await policy.create(ingress('a', { routes, tls: 'shared' }))).toMatchObject({
      messages: [],
      warnings: [],
    });
  });

  test.each([{ port: 70_000 }, { addresses: ['099.0.0.1'] }])(
    'an EndpointSlice, which is not guarded, cannot break the example with %j',
    async (odd) => {
      const policy = example(service('odd'), endpointSlice('odd', odd));
      const { messages } = await policy.create(ingress('a', { routes: [{ service: 'odd' }] }));
      expect(messages).toEqual([]);
    },
  );

  test.each(['roundrobin\n  option httpclose', 'roundrobin" #', "roundrobin' #", 'roundrobin #'])(
    'the annotation %j stays one value',
    async (balance) => {
      const { messages } = await example().create(ingress('a', { notes: { balance } }));
      expect(messages).toEqual([expect.stringMatching(/^phase semantic: .*balance only supports/)]);
    },
  );

  test.each([
    'auth-type',
    'auth-secret',
    'allow-list',
    'deny-list',
    'allowlist',
    'whitelist',
    'blacklist',
    'rate-limit-requests',
    'backend-config-snippet',
  ])('haproxy.org/%s is denied, on an Ingress and on its Service', async (name) => {
    const annotations = { [`haproxy.org/${name}`]: 'a', 'haproxy.org/check': 'true', 'a/auth': '' };
    for (const sample of [ingress('a'), service('web')]) {
      Object.assign(sample.metadata, { annotations });
      expect(await example(ingress('b')).create(sample)).toMatchObject({
        messages: [expect.stringContaining(`${name} is not implemented, so access would not be`)],
        warnings: ['haproxy.org/check: is not implemented, and has no effect'],
      });
    }
  });

  test('a path cannot add a line to the map', async () => {
    const routes = [{ path: '/a b\nbank.example.com/' }];
    expect((await example().create(ingress('a', { routes }))).messages).toEqual([
      expect.stringContaining(
        'the path "/a b\\nbank.example.com/" must start with / and hold no space',
      ),
    ]);
  });

  test('a Secret whose key does not fit its certificate is refused, without its data', async () => {
    const [one, other] = [await newCertificate(), await newCertificate()];
    const stored = tlsSecret('site', one);
    const { messages } = await example(stored, ingress('a', { tls: 'site' })).update(
      stored,
      tlsSecret('site', { ...one, key: other.key }),
    );
    expect(messages).toEqual([expect.stringMatching(/^phase semantic: .*default_site\.pem/s)]);
    expect(messages[0]).not.toContain(other.key.split('\n')[1]);
  });
});
