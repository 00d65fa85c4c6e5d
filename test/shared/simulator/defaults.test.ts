import { expect, test } from 'vitest';
import { withServerDefaults } from '../../../shared/simulator/defaults.ts';
import { pod } from '../../harness/objects.ts';

const stored = (apiVersion, kind, fields) =>
  withServerDefaults({ apiVersion, kind, metadata: { name: 'a' }, ...fields });

test.each(['Role', 'ClusterRole'])('a %s has its rules, or null', (kind) => {
  const rulesOf = (fields) => stored('rbac.authorization.k8s.io/v1', kind, fields).rules;
  const rules = [{ verbs: ['get'] }];
  expect([rulesOf({}), rulesOf({ rules })]).toEqual([null, rules]);
});

test('a StorageClass gets the settings that it leaves out', () => {
  const settings = (fields) => stored('storage.k8s.io/v1', 'StorageClass', fields);
  expect(settings({})).toMatchObject({ reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' });
  expect(settings({ reclaimPolicy: 'Retain' }).reclaimPolicy).toBe('Retain');
});

test('a template always has metadata', () => {
  const spec = { jobTemplate: { spec: { template: { spec: pod('a').spec } } } };
  const { template } = stored('batch/v1', 'CronJob', { spec }).spec.jobTemplate.spec;
  expect(template.metadata).toEqual({});
});

test('a hostPort of 0 is no hostPort', () => {
  const ports = [0, 81].map((hostPort) => ({ containerPort: 80, hostPort }));
  const { spec } = withServerDefaults(pod('a', { containers: [{ name: 'a', image: 'a', ports }] }));
  expect(spec.containers[0].ports.map(({ hostPort }) => hostPort)).toEqual([undefined, 81]);
});
