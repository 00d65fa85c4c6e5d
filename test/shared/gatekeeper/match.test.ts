import { expect, test } from 'vitest';
import { matches, originalOf } from '../../../shared/gatekeeper/match.ts';
import { namespace, pod } from '../../harness/objects.ts';

const web = originalOf(pod({ name: 'web-1', labels: { tier: 'front' } }), 'shop-eu');
const unnamed = originalOf(pod({ generateName: 'web-' }), 'shop-eu');
const home = originalOf(namespace('shop-eu', { stage: 'test' }), 'shop-eu');
const node = originalOf({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' } }, undefined);
const live = { matchLabels: { stage: 'live' } };

test.each([
  [{}, web, true],
  [{ kinds: [{ apiGroups: ['apps'], kinds: ['Pod'] }] }, web, false],
  [{ kinds: [{ kinds: ['Node'] }, { apiGroups: ['*'], kinds: ['Pod'] }] }, web, true],
  [{ kinds: [{ apiGroups: [''], kinds: [] }] }, web, true],
  [{ scope: 'Cluster' }, web, false],
  [{ scope: 'Cluster' }, home, true],
  [{ scope: 'Namespaced' }, home, false],
  [{ scope: 'Namespaced' }, web, true],
  [{ namespaces: ['shop'] }, web, false],
  [{ namespaces: ['shop-*'] }, web, true],
  [{ namespaces: ['*-eu'] }, web, true],
  [{ namespaces: ['*op-e*'] }, web, true],
  [{ namespaces: ['other'] }, home, false],
  [{ namespaces: ['other'] }, node, true],
  [{ excludedNamespaces: ['*'] }, node, true],
  [{ excludedNamespaces: ['*'] }, home, false],
  [{ excludedNamespaces: ['*-us'] }, web, true],
  [{ labelSelector: { matchLabels: { tier: 'back' } } }, web, false],
  [{ namespaceSelector: live }, web, true],
  [{ namespaceSelector: live }, home, false],
  [{ namespaceSelector: live }, node, true],
  [{ name: 'web' }, web, false],
  [{ name: '*-1' }, web, true],
  [{ name: 'web*' }, unnamed, true],
  [{ name: '*-' }, unnamed, false],
  [{ source: 'Generated' }, web, false],
  [{ source: 'Original' }, { ...web, source: 'Generated' }, false],
])('%j (%#)', async (match, candidate, expected) => {
  const read = async (name) => namespace(name, { stage: 'live' });
  expect(await matches(match, candidate, read)).toBe(expected);
});
