import { beforeAll, expect, test } from 'vitest';
import { compileRego } from '../../../infra/rego/compile.ts';
import { describeWith } from '../../harness/parts.ts';

const when = (body, rest = '') => `violation[1] { ${body} }\n${rest}`;
const LIB =
  'package lib.review\nis_update(review) { review.operation == "UPDATE" }\nuser(review) := review.userInfo';

const REQUESTER = [
  [false, when('input.review.object.userInfo')],
  [false, when('r := input.review; r.object')],
  [false, when('not data.lib.review.is_update(input.review)')],
  [false, when('object.get(object.get(input, "parameters", {}), "a", [])')],
  [false, when('true', 'unused { input.review.userInfo }')],
  [true, when('input.review.userInfo.username == "a"')],
  [true, when('r = input.review; r["userInfo"]')],
  [true, when('input.review[_]')],
  [true, when('r := input.review; r.object; json.marshal(r)')],
  [true, when('data.lib.review.user(input.review).groups[_]')],
  [true, when('object.get(input, ["review", "userInfo"], false)')],
  [true, when('r := input.review; r.object; [r][_].userInfo')],
  [true, when('whole.userInfo; whole.object', 'whole := input.review')],
  [true, when('r := input.review; r.object; same(r, out); out.userInfo', 'same(x) := x')],
  [true, when('r := input.review; r.object; inner with input as r', 'inner { input.userInfo }')],
  [true, when('r := input.review; r.object; every x in [1] { r.userInfo != x }')],
  [true, when('pick(input.review).userInfo', 'pick(r) := 1 { r.dryRun } else := r')],
  [true, `import input.review as r\n${when('r.userInfo')}`],
];

const services = { scope: 'namespace', groupVersion: 'v1', kind: 'Service' };
const INVENTORY = [
  [when('data.inventory.namespace[_].v1.Service[_]'), [services]],
  [when('all := data.inventory.namespace[_]; all.v1.Service[_]'), [services]],
  [when('data.inventory.namespace[_][v][k][_]; k == "Service"; "v1" = v'), [services]],
  [
    when('o := data.inventory.namespace[_][_][_][_]; o.kind == "Service"; o.apiVersion == "v1"'),
    [services],
  ],
  [when('some o in data.inventory.namespace[_].v1[_]; o.kind == "Service"'), [services]],
  [
    when(
      'listed("Service")[_]',
      'listed(kind) := found { found := data.inventory.namespace[_].v1[kind] }',
    ),
    [services],
  ],
  [`import data.inventory\n${when('inventory.namespace[_].v1.Service')}`, [services]],
  [
    when('some k in {"Pod", "Service"}; data.inventory.namespace[_].v1[k]'),
    [{ ...services, kind: 'Pod' }, services],
  ],
  [
    when('ns := input.review.object.metadata.namespace; data.inventory.namespace[ns].v1.Service'),
    [{ ...services, ownNamespace: true }],
  ],
  [
    when('data.inventory.namespace.shop.v1.Service.web.spec'),
    [{ ...services, namespace: 'shop', name: 'web' }],
  ],
  [when('data.inventory.cluster[_][k]; not k == "Node"'), [{ scope: 'cluster' }]],
  [when('k := "Node"; [1 | some k; data.inventory.cluster[_][k]]'), [{ scope: 'cluster' }]],
  [when('data.inventory.cluster[_][k]; [1 | k == "Node"]'), [{ scope: 'cluster' }]],
  [when('data.inventory.cluster[_][input.parameters.kind]'), [{ scope: 'cluster' }]],
  [
    when('data.inventory.cluster[_][kind]', 'default kind := "Node"\nkind := lower(input.a)'),
    [{ scope: 'cluster', kind: 'Node' }, { scope: 'cluster' }],
  ],
  [when('walk(data.inventory, [_, _])'), [{}]],
];

describeWith(['opa'], 'what Rego reads', () => {
  let reads;
  beforeAll(() => {
    const all = [
      ...REQUESTER.map(([, rules]) => rules),
      ...INVENTORY.map(([rules]) => rules),
      when('input.review.namespaceObject'),
    ];
    const { templates } = compileRego(
      all.map((rules) => ({ rego: `package a\nimport future.keywords\n${rules}`, libs: [LIB] })),
    );
    expect(templates.flatMap(({ problems }) => problems)).toEqual([]);
    reads = new Map(all.map((rules, at) => [rules, templates[at].reads]));
  });

  test.each(REQUESTER)('the requester, %s: %s', (expected, rules) => {
    expect(reads.get(rules).userInfo).toBe(expected);
  });

  test('the namespace', () => {
    expect(reads.get(when('input.review.namespaceObject'))).toEqual({
      userInfo: false,
      namespaceObject: true,
      inventory: [],
    });
  });

  test.each(INVENTORY)('the inventory: %s', (rules, expected) => {
    const { inventory } = reads.get(rules);
    expect(inventory.map(({ row, column, offset, ...objects }) => objects)).toEqual(expected);
  });
});
