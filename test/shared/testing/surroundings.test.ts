import { expect, test } from 'vitest';
import * as g from '../../../shared/index.ts';
import { clusterOf, testPolicy } from '../../../shared/testing/index.ts';
import { namespace, pod } from '../../harness/objects.ts';

const tells = g.defineValidator({
  on: [g.Pod, g.PodExec, g.PodAttach, g.PodEviction],
  validate: ({ object, name, request, deny }) =>
    deny('', [object.kind, request.subResource, name, object.command].filter(Boolean).join(' ')),
});

test.each([
  ['connect', { command: ['sh'] }, { name: 'web' }, 'PodExecOptions exec web sh'],
  ['connect', {}, { name: 'web', subResource: 'attach' }, 'PodAttachOptions attach web'],
  ['create', { kind: 'Eviction', metadata: { name: 'web' } }, {}, 'Eviction eviction web'],
  ['create', { metadata: { name: 'web' } }, {}, 'Pod web'],
])('%s finds the kind and the subresource: %j', async (method, sample, request, told) => {
  expect((await testPolicy(tells)[method](sample, request)).messages).toEqual([told]);
});

test.each([{ subresource: 'exec' }, { plural: 'pods/exec' }])(
  'a subresource that is spelt out as %j is judged',
  async (spelling) => {
    const policy = g.defineValidator({ on: [{ ...g.Pod, ...spelling }], validate: tells.validate });
    expect((await testPolicy(policy).connect({ command: ['sh'] })).verdict).toBe('deny');
  },
);

const reading = (read) =>
  g.defineValidator({
    on: [g.Pod],
    async validate({ cluster, warn }) {
      for (const { metadata } of [(await read(cluster)) ?? []].flat()) warn(metadata.name);
    },
  });
const cluster = clusterOf([
  namespace('shop'),
  pod({ name: 'a', namespace: 'shop', labels: { tier: 'web' } }, { nodeName: 'one' }),
  pod({ name: 'b', namespace: 'shop' }),
  pod('c'),
]);

test.each([
  [({ get }) => get(g.Namespace, { name: 'shop' }), ['shop']],
  [({ get }) => get(g.Pod, { name: 'a', namespace: 'default' }), []],
  [({ list }) => list(g.Pod, { namespace: 'shop' }), ['a', 'b']],
  [({ list }) => list(g.Pod, { labelSelector: '!tier' }), ['b', 'c']],
  [({ list }) => list(g.Pod, { fieldSelector: 'spec.nodeName!=one,metadata.name=b' }), ['b']],
  [async ({ pages }) => (await pages(g.Pod).next()).value, ['a', 'b', 'c']],
])('clusterOf answers read %#', async (read, names) => {
  expect((await testPolicy(reading(read), { cluster }).create({})).warnings).toEqual(names);
});
