import { describe, expect, test } from 'vitest';
import { config, loaded, mutator, PODS, rulesOf } from '../../harness/gatekeeper.ts';
import { pod } from '../../harness/objects.ts';

const app = {
  name: 'app',
  image: 'nginx:1.29',
  args: ['-a', '-b', '-a'],
  ports: [{ containerPort: 80 }],
};
const side = { name: 'side', image: 'localhost:5000/tools/side@sha256:ab', workingDir: '/own' };
const web = pod('web', { containers: [app, side] });
const after = async (...documents) => (await loaded(documents).review(web)).object;
const assign = (location, value, tests = {}, spec = {}) => {
  const pathTests = Object.entries(tests).map(([subPath, condition]) => ({ subPath, condition }));
  return mutator('Assign', location, { assign: { value }, pathTests }, spec);
};

describe('Assign', () => {
  test('one for debug containers is sent their subresource', () => {
    const { declaration } = loaded([assign('spec.ephemeralContainers[name: *].tty', false)]);
    expect(rulesOf(declaration)).toEqual(['pods CREATE,UPDATE', 'pods/ephemeralcontainers UPDATE']);
  });

  const dir = 'spec.containers[name: *].workingDir';

  test.each([
    [
      assign(dir, '/w'),
      [
        { ...app, workingDir: '/w' },
        { ...side, workingDir: '/w' },
      ],
    ],
    [assign(dir, '/w', { [dir]: 'MustNotExist' }), [{ ...app, workingDir: '/w' }, side]],
    [assign(dir, '/w', { [dir]: 'MustExist' }), [app, { ...side, workingDir: '/w' }]],
    [assign('spec.containers[name:new].tty', true), [app, side, { name: 'new', tty: true }]],
    [
      assign('spec.containers[name:new].tty', true, { 'spec.containers[name:new]': 'MustExist' }),
      [app, side],
    ],
    [assign('spec.containers[name: side]', { name: 'side' }), [app, { name: 'side' }]],
    [
      assign(
        'spec.containers[name: side]',
        { name: 'side' },
        { 'spec.containers[name: side]': 'MustNotExist' },
      ),
      [app, side],
    ],
    [
      assign('spec.containers[name: app].ports[containerPort: 80].name', 'http'),
      [{ ...app, ports: [{ containerPort: 80, name: 'http' }] }, side],
    ],
    [
      assign(`spec . containers[ name : app ].env['name': "A.\\"B"].value`, ''),
      [{ ...app, env: [{ name: 'A."B', value: '' }] }, side],
    ],
  ])('edits a list (%#)', async (document, containers) => {
    expect((await after(document)).spec.containers).toEqual(containers);
  });

  test.each([
    assign('spec.initContainers[name: *].tty', true),
    assign('spec.securityContext.sysctls', [], { 'spec.securityContext.sysctls': 'MustExist' }),
    mutator('ModifySet', 'spec.dnsConfig.searches', {
      operation: 'prune',
      values: { fromList: ['a'] },
    }),
  ])('leaves no empty parent where it writes nothing (%#)', async (document) => {
    expect(await after(document)).toEqual(web);
  });

  test('takes __proto__ for an ordinary key', async () => {
    const { spec } = await after(assign('spec.__proto__.polluted', true));
    expect([Object.hasOwn(spec, '__proto__'), {}.polluted]).toEqual([true, undefined]);
  });

  test('fails where the object has another shape', async () => {
    expect(await loaded([assign('spec.containers.tty', true)]).messagesOn(web)).toEqual([
      expect.stringContaining('its location expects an object around "tty"'),
    ]);
  });

  test('edits a Pod on UPDATE too, unless applyTo says CREATE', () => {
    const onCreate = { applyTo: [{ ...PODS, operations: ['CREATE'] }] };
    const rules = [{}, onCreate].map((spec) =>
      rulesOf(loaded([assign('spec.a', 1, {}, spec)]).declaration),
    );
    expect(rules).toEqual([['pods CREATE,UPDATE'], ['pods CREATE']]);
  });
});

test('AssignMetadata adds a label, from the request if asked, and changes none', async () => {
  const fromNamespace = { assign: { fromMetadata: { field: 'namespace' } } };
  const { review } = loaded([
    mutator('AssignMetadata', 'metadata.labels."example.com/home"', fromNamespace),
  ]);
  const own = { 'example.com/home': 'mine' };
  const results = [
    await review(web, { namespace: 'shop' }),
    await review(pod({ name: 'a', labels: own })),
  ];
  expect(results.map(({ object }) => object.metadata.labels)).toEqual([
    { 'example.com/home': 'shop' },
    own,
  ]);
});

test.each([
  [
    { assignDomain: 'r.example.com' },
    ['r.example.com/nginx:1.29', 'r.example.com/tools/side@sha256:ab'],
  ],
  [{ assignPath: 'x/y' }, ['x/y:1.29', 'localhost:5000/x/y@sha256:ab']],
  [{ assignTag: ':2' }, ['nginx:2', 'localhost:5000/tools/side:2']],
])('AssignImage with %j', async (parameters, images) => {
  const { spec } = await after(mutator('AssignImage', 'spec.containers[name:*].image', parameters));
  expect(spec.containers.map(({ image }) => image)).toEqual(images);
});

test.each([
  [
    'merge',
    [
      ['-a', '-b', '-a', '-c'],
      ['-a', '-c'],
    ],
  ],
  ['prune', [['-b'], undefined]],
])('ModifySet can %s', async (operation, args) => {
  const parameters = { operation, values: { fromList: ['-a', '-c', '-c'] } };
  const { spec } = await after(mutator('ModifySet', 'spec.containers[name:*].args', parameters));
  expect(spec.containers.map((container) => container.args)).toEqual(args);
});

test('mutators run by kind and name, and again until nothing changes', async () => {
  const labelled = { labelSelector: { matchLabels: { mesh: 'yes' } } };
  const { spec } = await after(
    mutator('AssignMetadata', 'metadata.labels.mesh', { assign: { value: 'yes' } }),
    assign('spec.hostname', 'last', {}, { name: 'z' }),
    assign('spec.hostname', 'first', {}, { name: 'y' }),
    assign('spec.containers[name: proxy].image', 'proxy', {}, { name: 'b', match: labelled }),
    assign('spec.containers[name: *].tty', true, {}, { name: 'a' }),
  );
  expect([spec.hostname, spec.containers[2]]).toEqual([
    'last',
    { name: 'proxy', image: 'proxy', tty: true },
  ]);
});

test("only the Config's exclusions for mutation apply", async () => {
  const match = [
    { excludedNamespaces: ['a-*'], processes: ['mutation-webhook'] },
    { excludedNamespaces: ['b-*'], processes: ['webhook'] },
  ];
  const { review } = loaded([config({ match }), assign('spec.hostname', 'set')]);
  const results = [
    await review(web, { namespace: 'a-1' }),
    await review(web, { namespace: 'b-1' }),
  ];
  expect(results.map(({ object }) => object.spec.hostname)).toEqual([undefined, 'set']);
});
