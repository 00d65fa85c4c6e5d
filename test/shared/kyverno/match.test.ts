import { expect, test } from 'vitest';
import { parseKind } from '../../../shared/kyverno/match/kinds.ts';
import { judge, objectsIn, pod, policyWith, verdictOn, yaml } from './policies.ts';

test.each([
  ['Pod', '* * Pod '],
  ['v1/Pod.status', '* v1 Pod status'],
  ['Pod/exec', '* * Pod exec'],
  ['batch/*/CronJob', 'batch * CronJob '],
  ['networking.k8s.io/v1/Ingress', 'networking.k8s.io v1 Ingress '],
  ['apps/v1/Deployment/scale', 'apps v1 Deployment scale'],
  ['*/Node/status', '* * Node status'],
  ['*/Node', '* * Node '],
  ['*/scale', '* * * scale'],
  ['*/*', '* * * *'],
])('%s is read as %s', (written, parts) => {
  expect(Object.values(parseKind(written)).join(' ')).toBe(parts);
});

const stored = objectsIn(`
{ apiVersion: v1, kind: Namespace, metadata: { name: shop, labels: { tier: gold-1 } } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: a, namespace: shop }
roleRef: { kind: Role, name: deployer }
subjects: [{ kind: ServiceAccount, name: bot }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: b }
roleRef: { kind: ClusterRole, name: admin }
subjects: [{ kind: Group, name: ops }]`);
const user = { username: 'system:serviceaccount:shop:bot', groups: ['builders'] };
const object = pod({}, { labels: { 'example.com/app': 'web' }, annotations: { note: 'hello' } });
const denying = (selection) => policyWith({ ...selection, validate: { deny: {} } });

test.each([
  ['resources: { names: [w*] }', true],
  ['resources: { names: [w*], namespaces: [other] }', false],
  ['resources: { annotations: { note: h?llo } }', true],
  ['resources: { operations: [UPDATE] }', false],
  ['resources: { selector: { matchLabels: { "*/app": "w*" } } }', true],
  ['resources: { selector: { matchExpressions: [{ key: a, operator: Exists }] } }', false],
  ['resources: { namespaceSelector: { matchLabels: { tier: gold-* } } }', true],
  ['resources: { namespaceSelector: { matchLabels: { tier: gold-1 } } }', true],
  ['resources: { namespaceSelector: { matchLabels: { tier: silver } } }', false],
  ['subjects: [{ kind: ServiceAccount, namespace: shop, name: "*" }]', true],
  ['subjects: [{ kind: Group, name: ops }]', false],
  ['roles: ["shop:deployer"]', true],
  ['clusterRoles: [admin]', false],
])('%s: %s, in a match and in an exclude', async (text, holds) => {
  const [pods, filter] = [{ resources: { kinds: ['Pod'] } }, yaml(text)];
  const denies = async (selection) =>
    (await verdictOn(denying(selection), object, { stored, user })) === 'deny';
  expect(await denies({ match: { all: [pods, filter] } })).toBe(holds);
  expect(await denies({ exclude: { any: [filter] } })).toBe(!holds);
});

test('a Policy applies in its own namespace', async () => {
  const policy = {
    ...policyWith('validate: { deny: {} }', {}, { namespace: 'shop' }),
    kind: 'Policy',
  };
  expect(await verdictOn(policy, pod(), { stored })).toBe('deny');
  expect(await verdictOn(policy, pod({}, { namespace: 'other' }), { stored })).toBe('unsent');
});

test('a verdict depends on the requester only if the policy asks who that is', async () => {
  const exclude = { subjects: [{ kind: 'User', name: 'root' }] };
  expect((await judge(denying({}), pod())).readRequester).toBeUndefined();
  expect((await judge(denying({ exclude }), pod())).readRequester).toBe(true);
});

test('a kubelet can finish deleting a Pod', async () => {
  expect(await verdictOn(denying({}), pod(), { operation: 'DELETE' })).toBe('deny');
  expect(
    await verdictOn(denying({}), pod(), {
      operation: 'DELETE',
      user: { groups: ['system:nodes'] },
    }),
  ).toBe('skip');
});

test('a rule for every kind in the selected namespaces does not match the Namespace', async () => {
  const namespaceSelector = { matchLabels: { tier: 'gold-1' } };
  const locking = (kind) => denying({ match: { resources: { kinds: [kind], namespaceSelector } } });
  const [namespace] = stored;
  expect(await verdictOn(locking('*'), pod(), { stored })).toBe('deny');
  expect((await judge(locking('*'), namespace, { stored })).allowed).toBe(true);
  expect(await verdictOn(locking('Namespace'), namespace, { stored })).toBe('deny');
  const any = [
    { resources: { kinds: ['*'], namespaceSelector } },
    { resources: { kinds: ['Namespace'], names: ['another'] } },
  ];
  expect((await judge(denying({ match: { any } }), namespace, { stored })).allowed).toBe(true);
});
