import { expect, test } from 'vitest';
import { DEPLOYMENT_LABEL } from '../../../functions/hnc/api/keys.ts';
import { labels } from '../../../functions/hnc/webhooks/labels.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { ownerLabels } from '../../../infra/manifests/ownership.ts';
import { prerequisitesOf } from '../../../infra/manifests/prerequisites.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { configFile } from '../../harness/files.ts';

const load = (hnc) => loadDeployment(configFile({ functions: { hnc } }));

test('one empty entry gives eight functions and four CRDs, and no access to Secrets or quotas', () => {
  const deployment = load({});
  expect(deployment.functions.map(({ name }) => name.replace('hnc-', ''))).toEqual([
    'hierarchy',
    'anchors',
    'namespaces',
    'config',
    'objects',
    'quotas',
    'labels',
    'reconcile',
  ]);
  expect(deployment.functions.at(-1).bound.everyMinutes).toBe(1);
  expect(deployment.warnings).toEqual([]);
  const objects = prerequisitesOf(deployment, deployment.clusters[0]);
  expect(objects.filter(({ kind }) => kind === 'CustomResourceDefinition')).toHaveLength(4);
  expect(JSON.stringify(objects.map(({ rules }) => rules))).not.toMatch(/secrets|quotas|\*/);
});

test('the example config loads', () => {
  expect(loadDeployment(packagePath('examples/hnc/gatehouse.yaml')).warnings).toEqual([]);
});

test('offering Secrets without sending them is a warning', () => {
  expect(load({ params: { resources: [{ resource: 'secrets' }] } }).warnings).toEqual([
    expect.stringContaining('hnc-objects will not see Secrets'),
    expect.stringContaining('hnc-reconcile will not be woken by Secrets'),
  ]);
});

test.each([
  ['always propagates', { resources: [{ group: 'rbac.authorization.k8s.io', resource: 'roles' }] }],
  ['is not a well-known kind', { resources: [{ group: 'example.com', resource: 'widgets' }] }],
  ["is HNC's own", { resources: [{ group: 'hnc.x-k8s.io', resource: 'subnamespaceanchors' }] }],
  ['each resource once', { resources: [{ resource: 'secrets' }, { resource: 'secrets' }] }],
  ['must not match hnc.x-k8s.io', { managedLabels: ['.*'] }],
  ['valid regular expression', { managedAnnotations: ['('] }],
])('a param is refused: %s', (words, params) => {
  expect(() => load({ params })).toThrow(words);
});

test.each([
  [{ name: 'team-a' }, 'true'],
  [{ generateName: 'team-' }, 'true'],
  [{ name: 'my-team-a' }, undefined],
  [{ name: 'team-ops' }, undefined],
])('with a pattern and an exclusion, %o is labelled %s', async (metadata, value) => {
  const params = { includedNamespacePattern: 'team-.+|lab', excludedNamespaces: ['team-ops'] };
  const { object, reason } = await testPolicy(labels, { params }).create({ metadata });
  expect(object.metadata.labels?.['hnc.x-k8s.io/included-namespace']).toBe(value);
  expect(reason).toBe(value ? undefined : 'the namespace is excluded from hierarchies');
});

test('what `install` owns is known by the label that it sets', () => {
  expect(ownerLabels('platform')[DEPLOYMENT_LABEL]).toBe('platform');
});
