import { expect, test } from 'vitest';
import { unheededObjects } from '../../../infra/operate/unheeded-objects.ts';
import { createClusterClient } from '../../../shared/cluster/client.ts';
import { unheeded } from '../../../shared/policy/unheeded.ts';

const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true }],
  },
};
const marked = [unheeded(crd, 'turn widgets on')];

function holding(count, status = 200) {
  const items = Array.from({ length: count }, (_, at) => ({
    metadata: { namespace: 'shop', name: `w${at}` },
  }));
  const transport = async () => ({ status, body: JSON.stringify({ items, metadata: {} }) });
  return createClusterClient(transport, AbortSignal.timeout(5000));
}

test('the objects of a marked kind are named, within a bound', async () => {
  expect(await unheededObjects(marked, holding(7))).toEqual([
    {
      problem:
        'nothing acts on the stored Widget shop/w0, shop/w1, shop/w2, shop/w3, shop/w4 and 2 more',
      remedy: 'turn widgets on',
    },
  ]);
});

test('a kind that is unmarked, empty or not served is no finding', async () => {
  expect(await unheededObjects([crd], holding(1))).toEqual([]);
  expect(await unheededObjects(marked, holding(0))).toEqual([]);
  expect(await unheededObjects(marked, holding(1, 404))).toEqual([]);
});

test('a list that is refused does not pass for an empty one', async () => {
  await expect(unheededObjects(marked, holding(0, 403))).rejects.toThrow('answered 403');
});
