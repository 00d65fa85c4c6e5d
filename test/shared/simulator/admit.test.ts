import { expect, test } from 'vitest';
import allowedImages from '../../../functions/allowed-images/index.ts';
import { defineMutator, defineValidator, Job, Namespace, Pod } from '../../../shared/index.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { admit } from '../../../shared/simulator/admit.ts';
import { meetsConditions } from '../../../shared/simulator/conditions.ts';
import { simulatedRequest } from '../../../shared/simulator/request.ts';
import { namespace, pod } from '../../harness/objects.ts';

const EXEC = {
  ...Pod,
  subresource: 'exec',
  sends: { group: '', version: 'v1', kind: 'PodExecOptions' },
};
const selector = { matchLabels: { a: 'b' } };
const labelled = pod({ name: 'web', labels: { a: 'b' } });

/** The messages of each policy that the request concerns. A policy is one, or `[one, filter, params]`. */
async function messages(policies, object, options = {}) {
  const simulator = {
    place: { deployment: 'platform', cluster: 'prod' },
    meetsConditions,
    policies: policies.map((entry, index) => {
      const [policy, filter = {}, params] = [entry].flat();
      return { name: `p${index}`, bound: bindPolicy(policy, { params }), filter, mode: 'enforce' };
    }),
  };
  const resources = simulator.policies.flatMap(({ bound }) => bound.targets);
  const { results } = await admit(simulator, simulatedRequest(object, { resources, ...options }));
  return results.flatMap(({ violations }) => violations.map(({ message }) => message));
}
const says = (on, operations, tell) =>
  defineValidator({
    on: [on],
    operations,
    ratchet: false,
    validate: (it) => it.deny('', tell(it)),
  });

test('an UPDATE has defaults in both objects, and is selected by the labels of either', async () => {
  const policy = says(Pod, ['UPDATE'], ({ object, oldObject }) =>
    [object, oldObject].map(({ spec }) => spec.dnsPolicy),
  );
  const update = (oldObject) =>
    messages([[policy, { objectSelector: selector }]], pod('web'), {
      operation: 'UPDATE',
      oldObject,
    });
  expect(await update(labelled)).toEqual(['ClusterFirst,ClusterFirst']);
  expect(await update(pod('web'))).toEqual([]);
});

test('a DELETE is about the stored object, and no mutator changes it', async () => {
  const edits = defineMutator({
    on: [Pod],
    operations: ['DELETE'],
    mutate: ({ object }) => void object.spec.containers.pop(),
  });
  const policy = says(Pod, ['DELETE'], ({ object }) => object.spec.containers.length);
  const filter = {
    objectSelector: selector,
    matchConditions: [{ name: 'c', expression: 'object == null' }],
  };
  expect(await messages([edits, [policy, filter]], labelled, { operation: 'DELETE' })).toEqual([
    '1',
  ]);
  const guards = [says(Namespace, ['DELETE'], ({ name }) => name), { namespaceSelector: selector }];
  expect(await messages([guards], namespace('x', { a: 'b' }), { operation: 'DELETE' })).toEqual([
    'x',
  ]);
  expect(await messages([guards], namespace('x'), { operation: 'DELETE' })).toEqual([]);
});

test('a CONNECT carries its options, which no object selector matches', async () => {
  const policy = says(EXEC, ['CONNECT'], ({ object, name }) => `${name} ${object.command}`);
  const options = {
    apiVersion: 'v1',
    kind: 'PodExecOptions',
    metadata: { name: 'web' },
    command: ['sh'],
  };
  const request = { operation: 'CONNECT', subResource: 'exec' };
  const objectSelector = { matchExpressions: [{ key: 'a', operator: 'DoesNotExist' }] };
  expect(await messages([policy, [policy, { objectSelector }]], options, request)).toEqual([
    'web sh',
  ]);
});

test('a validator that edits its object hides nothing from the next', async () => {
  const vandal = defineValidator({
    on: [Pod],
    validate: ({ object }) => void object.spec.containers.shift(),
  });
  const images = [allowedImages, {}, { registries: ['ghcr.io'] }];
  expect(await messages([vandal, images], pod('web'))).toEqual([expect.stringContaining('nginx')]);
});

test.each([
  [undefined, 'team'],
  [{ own: 'label' }, 'own'],
])("a Job with the labels %j has its template's only if it has none", async (labels, expected) => {
  const template = { metadata: { labels: { team: 'shop' } }, spec: pod('').spec };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'j', labels },
    spec: { template },
  };
  const policy = says(Job, ['CREATE'], ({ object }) => Object.keys(object.metadata.labels));
  expect(await messages([policy], job)).toEqual([expected]);
});
