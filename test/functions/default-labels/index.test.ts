import { expect, test } from 'vitest';
import defaultLabels from '../../../functions/default-labels/index.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { CONTROLLED, workload } from '../../harness/workloads.ts';

const labels = { 'example.com/team': 'platform', constructor: 'yes' };
const policy = testPolicy(defaultLabels, { params: { labels } });

test.each([
  'Pod',
  'Deployment',
  'ReplicaSet',
  'StatefulSet',
  'DaemonSet',
  'Job',
  'CronJob',
  'ReplicationController',
])('labels a %s', async (kind) => {
  expect((await policy.create({ kind })).patch).toEqual([
    { op: 'add', path: '/metadata/labels', value: labels },
  ]);
});

test('never overwrites, not even an empty value', async () => {
  const { object } = await policy.create({ metadata: { labels: { 'example.com/team': '' } } });
  expect(object.metadata.labels).toEqual({ 'example.com/team': '', constructor: 'yes' });
});

test('puts back a label that an update removes', async () => {
  expect(
    (await policy.update({ metadata: { labels } }, { metadata: {} })).object.metadata.labels,
  ).toEqual(labels);
});

test('with no labels to add, adds no empty map', async () => {
  expect((await testPolicy(defaultLabels, { params: { labels: {} } }).create({})).patch).toEqual(
    [],
  );
});

const key = 'example.com/team';
function selecting(kind, requirement, metadata) {
  const object = workload(kind, {}, metadata);
  object.spec.selector = { matchExpressions: [{ key, ...requirement }] };
  return object;
}

test.each([
  [{ operator: 'DoesNotExist' }, { 'gatehouse.dev/keep-labels': key }],
  [{ operator: 'NotIn', values: ['platform'] }, { 'gatehouse.dev/keep-labels': key }],
  [{ operator: 'NotIn', values: ['other'] }, undefined],
])(
  'under the selector %j, a template gets the annotations %j',
  async (requirement, annotations) => {
    const { object, warnings } = await policy.create(selecting('Deployment', requirement));
    expect(object.metadata.labels).toEqual(labels);
    expect(object.spec.template.metadata.annotations).toEqual(annotations);
    expect(warnings).toHaveLength(annotations ? 1 : 0);
  },
);

test("warns where it cannot protect the Pods: in a Deployment's ReplicaSet and a stored Job", async () => {
  const [replicaSet, job] = ['ReplicaSet', 'Job'].map((kind) =>
    selecting(kind, { operator: 'DoesNotExist' }, CONTROLLED),
  );
  for (const [sent, { object, warnings }] of [
    [replicaSet, await policy.create(replicaSet)],
    [job, await policy.update(job, job)],
  ]) {
    expect(object.spec).toEqual(sent.spec);
    expect(object.metadata.labels).toEqual({ constructor: 'yes' });
    expect(warnings[0]).toContain('its controller would let each go once');
  }
});
