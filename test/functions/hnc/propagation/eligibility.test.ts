import { expect, test } from 'vitest';
import { hncParams } from '../../../../functions/hnc/api/params.ts';
import { reachOf } from '../../../../functions/hnc/propagation/eligibility.ts';
import { Role } from '../../../../shared/index.ts';

const destination = { env: 'dev', 'a.tree.hnc.x-k8s.io/depth': '1' };

function reaches(mode, metadata) {
  const reach = reachOf(hncParams.parse({}), { kind: Role, mode }, { metadata });
  return reach?.(destination) ?? false;
}

test.each([
  ['select', 'env in (dev, test), !legacy', true, true],
  ['select', 'env notin (dev)', false, false],
  ['select', 'env!=prod', false, false],
  ['select', 'a.tree.hnc.x-k8s.io/depth>0', false, false],
  ['select', '', true, false],
  ['treeSelect', ' a, !b ', true, true],
  ['treeSelect', '!a', false, false],
  ['treeSelect', 'a,', false, false],
  ['none', '1', false, false],
  ['none', 'False', true, false],
  ['all', 'T', true, true],
  ['all', 'f', true, false],
  ['all', 'yes', false, false],
])('%s: "%s" gives %s in Propagate and %s in AllowPropagate', (name, value, ...expected) => {
  const annotations = { [`propagate.hnc.x-k8s.io/${name}`]: value };
  const modes = ['Propagate', 'AllowPropagate'];
  expect(modes.map((mode) => reaches(mode, { annotations }))).toEqual(expected);
});

test("a function's own Role stays where it is", () => {
  expect(reaches('Propagate', { labels: { 'gatehouse.dev/deployment': 'platform' } })).toBe(false);
});
