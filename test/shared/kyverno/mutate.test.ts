import { describe, expect, test } from 'vitest';
import { judge, pod, policyWith, workload, yaml } from './policies.ts';

const mutated = async (mutate, object) => (await judge(policyWith({ mutate }), object)).object;

describe('patchStrategicMerge', () => {
  test.each([
    ['{a: 1, b: null, +(c): 1, +(d): 1}', '{b: 2, c: 2}', '{a: 1, c: 2, d: 1}'],
    ['{(a): 1, b: 1}', '{a: 2}', '{a: 2}'],
    ['{tolerations: [{key: a}]}', '{tolerations: [{key: b}]}', '{tolerations: [{key: a}]}'],
    [
      '{volumes: [{name: a, x: 1}]}',
      '{volumes: [{name: b}]}',
      '{volumes: [{name: a, x: 1}, {name: b}]}',
    ],
    [
      '{volumes: [{name: a, +(x): 1, y: 1}]}',
      '{volumes: [{name: a, x: 2}]}',
      '{volumes: [{name: a, x: 2, y: 1}]}',
    ],
    [
      '{volumes: [{name: a, $patch: delete}]}',
      '{volumes: [{name: a}, {name: b}]}',
      '{volumes: [{name: b}]}',
    ],
    [
      '{volumes: [{$patch: replace}, {name: c}]}',
      '{volumes: [{name: a}]}',
      '{volumes: [{name: c}]}',
    ],
    ['{os: {$patch: replace, a: 1}}', '{os: {b: 1}}', '{os: {a: 1}}'],
    [
      '{volumes: [{(name): "a*", x: 1}]}',
      '{volumes: [{name: a1}, {name: b}]}',
      '{volumes: [{name: a1, x: 1}, {name: b}]}',
    ],
    ['{volumes: [{(name): "*", x: 1}]}', '{}', '{}'],
    [
      '{initContainers: [{(name): "*", +(x): 1}]}',
      '{initContainers: [{name: first, x: 2}, {name: second}]}',
      '{initContainers: [{name: first, x: 2}, {name: second, x: 1}]}',
    ],
    [
      '{volumes: [{(emptyDir): {+(x): 1}}]}',
      '{volumes: [{emptyDir: {}}, {nfs: {}}]}',
      '{volumes: [{emptyDir: {x: 1}}, {nfs: {}}]}',
    ],
    [
      '{volumes: [{<(nfs): {}}], a: 1}',
      '{volumes: [{name: a}, {nfs: {}}]}',
      '{volumes: [{name: a}, {nfs: {}}], a: 1}',
    ],
    ['{volumes: [{<(nfs): {}}], a: 1}', '{volumes: [{name: a}]}', '{volumes: [{name: a}]}'],
    ['{volumes: [{<(nfs): {}}], a: 1}', '{}', '{}'],
    ['{hostname: "x-{{ @ }}", a: \'\\$(KEPT)\'}', '{hostname: h}', '{hostname: x-h, a: $(KEPT)}'],
  ])('%s over %s', async (patch, before, after) => {
    const result = await mutated({ patchStrategicMerge: { spec: yaml(patch) } }, pod(yaml(before)));
    expect(result).toEqual(pod(yaml(after)));
  });

  const mirror = yaml(`
foreach:
  - list: request.object.spec.containers
    patchStrategicMerge:
      spec: { containers: [{ name: "{{ element.name }}", image: "mirror.test/{{ element.image }}" }] }`);
  const having = (prefix) =>
    pod({ containers: ['a', 'b', 'c'].map((name) => ({ name, image: prefix + name })) });

  test('in a loop keeps the order of a workload’s containers', async () => {
    expect(await mutated(mirror, workload('Deployment', having('')))).toEqual(
      workload('Deployment', having('mirror.test/')),
    );
  });

  test('leaves a Deployment’s ReplicaSet as the Deployment made it', async () => {
    const made = workload('ReplicaSet', having(''));
    made.metadata.ownerReferences = [{ kind: 'Deployment', controller: true }];
    expect(await mutated(mirror, made)).toEqual(made);
  });
});

describe('patchesJson6902', () => {
  test.each([
    ['{op: add, path: /spec/a/b/-, value: 1}', '{}', '{a: {b: [1]}}'],
    ['{op: add, path: /spec/a/-1, value: 2}', '{a: [1]}', '{a: [1, 2]}'],
    ['{op: add, path: /spec/a~1b, value: "{{ `1` }}"}', '{}', '{a/b: "1"}'],
    [
      '{op: add, path: /spec/a, value: {{ request.object.spec.b }} }',
      '{b: {c: 1}}',
      '{a: {c: 1}, b: {c: 1}}',
    ],
    ['{op: remove, path: /spec/a/b}', '{}', '{}'],
    ['{op: move, from: /spec/a/0, path: /spec/b}', '{a: [1, 2]}', '{a: [2], b: 1}'],
  ])('%s over %s', async (operation, before, after) => {
    expect(await mutated({ patchesJson6902: `- ${operation}` }, pod(yaml(before)))).toEqual(
      pod(yaml(after)),
    );
  });

  test('takes an object’s text for one value', async () => {
    const note = 'a"\n- op: add\n  path: /spec/hostPID\n  value: true\n#';
    const patchesJson6902 =
      '- op: add\n  path: /spec/copy\n  value: "{{ request.object.spec.note }}"';
    expect(await mutated({ patchesJson6902 }, pod({ note }))).toEqual(pod({ note, copy: note }));
  });

  test('removes from the end of a list in a descending loop', async () => {
    const loop = yaml(`
list: request.object.spec.a
order: Descending
preconditions: { all: [{ key: "{{ element }}", operator: Equals, value: x }] }
patchesJson6902: "- { op: remove, path: /spec/a/{{ elementIndex }} }"`);
    expect(await mutated({ foreach: [loop] }, pod({ a: ['x', 'y', 'x', 'z'] }))).toEqual(
      pod({ a: ['y', 'z'] }),
    );
  });

  test('that does not fit the object is an error', async () => {
    const policy = policyWith({
      mutate: { patchesJson6902: '- {op: replace, path: /spec/a/b, value: 1}' },
    });
    expect(await judge(policy, pod())).toMatchObject({
      verdict: 'error',
      allowed: false,
      failure: { code: 403 },
    });
  });
});

test('a rule sees what the rule before it did, and a validation sees both', async () => {
  const policy = policyWith(`
- { name: check, validate: { pattern: { spec: { b: 1 } } } }
- { name: first, mutate: { patchStrategicMerge: { spec: { a: 1 } } } }
- { name: second, mutate: { patchStrategicMerge: { spec: { b: "{{ request.object.spec.a }}" } } } }`);
  expect(await judge(policy, pod())).toMatchObject({
    verdict: 'allow',
    object: pod({ a: 1, b: 1 }),
  });
});

test('a policy does not run again for what another policy changed', async () => {
  const append = policyWith({
    mutate: { patchesJson6902: '- { op: add, path: /spec/a/-, value: 1 }' },
  });
  const other = policyWith(
    'mutate: { patchStrategicMerge: { spec: { b: 1 } } }',
    {},
    { name: 'z' },
  );
  expect((await judge([append, other], pod())).object).toEqual(pod({ a: [1], b: 1 }));
});
