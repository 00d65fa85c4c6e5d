import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import {
  AnyResource,
  ConfigMap,
  defineValidator,
  labelChangesOf,
  Pod,
  Service,
} from '../../../shared/index.ts';
import { clusterOf, testPolicy } from '../../../shared/testing/index.ts';

const validator = (validate, rest) => defineValidator({ on: [Pod], validate, ...rest });

test('fills in the kind, and passes on the params, the user and the namespace', async () => {
  const echo = validator(
    ({ object, params, request, namespace, deny }) =>
      deny('a', [object.apiVersion, object.kind, params.b, request.userInfo.username, namespace]),
    { params: z.object({ b: z._default(z.string(), 'c') }) },
  );
  const request = { user: { username: 'team-admin' }, namespace: 'web' };
  expect(await testPolicy(echo).create({}, request)).toMatchObject({
    allowed: false,
    messages: ['a: v1,Pod,c,team-admin,web'],
  });
});

test('asks for the kind where the policy names none', async () => {
  const policy = testPolicy(validator(() => {}, { on: [AnyResource] }));
  await expect(policy.create({})).rejects.toThrow('give this object an apiVersion and a kind');
});

test('refuses params that the config would refuse', () => {
  const policy = validator(() => {}, { params: z.object({ size: z.number() }) });
  expect(() => testPolicy(policy, { params: { size: 'large' } })).toThrow('expected number');
});

test('a crash fails the test, and does not pass for a denial', async () => {
  const crashing = validator(({ object }) => object.spec.containers);
  await expect(testPolicy(crashing).create({})).rejects.toThrow("reading 'containers'");
  expect(await testPolicy(crashing, { allowFailure: true }).create({})).toMatchObject({
    allowed: false,
    verdict: 'error',
  });
});

test('applies the mode and exemptions, and judges a DELETE by the stored object', async () => {
  const never = validator(({ name, deny }) => deny('', name), { operations: ['DELETE'] });
  const object = { metadata: { name: 'web' } };
  const exemptions = [{ reason: 'a trial', names: ['web'] }];
  expect((await testPolicy(never).delete(object)).messages).toEqual(['web']);
  expect((await testPolicy(never, { mode: 'warn' }).delete(object)).verdict).toBe('warn');
  expect((await testPolicy(never, { exemptions }).delete(object)).verdict).toBe('exempt');
});

test('reads the stand-in cluster, and names a read that it lacks', async () => {
  const reading = validator(
    async ({ cluster, deny }) => deny('', (await cluster.get(ConfigMap, { name: 'a' })).data.why),
    { access: [{ resource: ConfigMap, verbs: ['get'] }] },
  );
  const cluster = { get: async () => ({ data: { why: 'frozen' } }) };
  expect((await testPolicy(reading, { cluster }).create({})).messages).toEqual(['frozen']);
  await expect(testPolicy(reading).create({})).rejects.toThrow('the policy calls cluster.get');
});

test('a request that comes only through a subresource need not name it', async () => {
  const proxy = { ...Service, subresource: 'proxy', operations: ['CONNECT'] };
  const refusing = (on) =>
    testPolicy(validator(({ request, deny }) => deny('', request.subResource), { on }));
  expect((await refusing([Service, proxy]).connect({})).messages).toEqual(['proxy']);
  const labelled = { metadata: { labels: { a: 'b' } } };
  expect((await refusing([labelChangesOf(Service)]).update({}, labelled)).messages).toEqual([
    'status',
  ]);
});

test('clusterOf filters and refuses as the real client does', () => {
  const maps = ['a', 'b'].map((name) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name },
    data: {},
  }));
  const where = ({ metadata }) => metadata.name === 'b';
  expect(clusterOf(maps).list(ConfigMap, { where, metadataOnly: true })).toEqual([
    { ...maps[1], data: undefined },
  ]);
  expect(() => clusterOf(maps).get(ConfigMap, { name: 'a' })).toThrow('give a namespace');
});
