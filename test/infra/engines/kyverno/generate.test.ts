import { describe, expect, test } from 'vitest';
import { loadDocuments } from '../../../../infra/loaders/policy-folder.ts';
import { clusterHolding } from '../../../../infra/suites/trial.ts';
import { accessOf } from '../../../../shared/kyverno/generate/job/needs.ts';
import { servedIn } from '../../../../shared/kyverno/generate/job/served.ts';
import { ruleGenerator } from '../../../../shared/kyverno/generate/rule-generator.ts';
import { requestFor } from '../../../../shared/review/request-for.ts';
import { builtInResources } from '../../../../shared/simulator/kinds.ts';
import { namespace } from '../../../harness/objects.ts';
import { documentsOf, policyWith, yaml } from '../../../shared/kyverno/policies.ts';

const TARGET = yaml(
  '{ apiVersion: v1, kind: ConfigMap, name: theme, namespace: "{{ request.object.metadata.name }}" }',
);
const DATA = { ...TARGET, data: { data: { of: '{{ request.object.metadata.name }}' } } };
const CLONE = { ...TARGET, clone: { namespace: 'default', name: 'theme' } };

function generatorOf(generate, rule = {}, others = []) {
  const policy = policyWith({ match: { resources: { kinds: ['Namespace'] } }, generate, ...rule });
  const { parts } = loadDocuments(documentsOf([policy, ...others]));
  return ruleGenerator(parts[0].data[0], {});
}

const madeBy = (generator, stored = []) =>
  generator.generate(
    requestFor(namespace('shop'), { resources: builtInResources() }),
    clusterHolding(stored),
  );

const source = (name, labels) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: {
    name,
    namespace: 'default',
    labels,
    uid: '1',
    resourceVersion: '7',
    ownerReferences: [{ name: 'a' }],
  },
  data: { colour: 'red' },
});

describe('a generate rule gives', () => {
  test('its data, with the variables filled in', async () => {
    expect(await madeBy(generatorOf(DATA))).toEqual([
      {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'theme', namespace: 'shop' },
        data: { of: 'shop' },
      },
    ]);
  });

  test("a clone, without the source's identity and owners", async () => {
    const [{ metadata, data }] = await madeBy(generatorOf(CLONE), [source('theme')]);
    expect([metadata, data]).toEqual([{ name: 'theme', namespace: 'shop' }, { colour: 'red' }]);
  });

  test('an error for a missing source, unless the clone is to go with it', async () => {
    const stored = [source('other')];
    await expect(madeBy(generatorOf(CLONE), stored)).rejects.toThrow('the source was not found');
    expect(await madeBy(generatorOf({ ...CLONE, synchronize: true }), stored)).toEqual([]);
  });

  test('the selected objects of a cloneList', async () => {
    const selector = { matchLabels: { copy: 'yes' } };
    const cloneList = { namespace: 'default', kinds: ['v1/ConfigMap'], selector };
    const generator = generatorOf({ namespace: TARGET.namespace, cloneList });
    const made = await madeBy(generator, [source('a', { copy: 'yes' }), source('b')]);
    expect(made.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).toEqual([
      'shop/a',
    ]);
  });

  test('an object for each turn of a loop', async () => {
    const foreach = [{ ...DATA, list: "['a', 'b']", name: 'theme-{{ element }}' }];
    const made = await madeBy(generatorOf({ foreach }));
    expect(made.map(({ metadata }) => metadata.name)).toEqual(['theme-a', 'theme-b']);
  });

  test('no objects where a precondition fails, and no answer under an exception', async () => {
    const preconditions = [{ key: 1, operator: 'Equals', value: 2 }];
    expect(await madeBy(generatorOf(DATA, { preconditions }))).toEqual([]);
    const exception = yaml(`
      apiVersion: kyverno.io/v2
      kind: PolicyException
      metadata: { name: shop, namespace: default }
      spec:
        exceptions: [{ policyName: house, ruleNames: [r] }]
        match: { any: [{ resources: { kinds: [Namespace], names: [shop] } }] }`);
    expect(await madeBy(generatorOf(DATA, {}, [exception]))).toBeUndefined();
  });
});

test.each([
  [DATA, ['create configmaps']],
  [{ ...DATA, synchronize: true }, ['create,get,list,update,delete configmaps']],
  [CLONE, ['create configmaps', 'get configmaps default theme']],
  [
    {
      ...TARGET,
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      data: { roleRef: { name: 'view' } },
    },
    ['create rolebindings', 'bind roles view', 'bind clusterroles view'],
  ],
])('the job may do what %j needs', (generate, expected) => {
  const [record, ...rest] = accessOf(generatorOf(generate)).map(
    ({ verbs, resource, namespace, names }) =>
      [verbs, resource.plural, namespace, names].filter(Boolean).join(' '),
  );
  expect(record).toMatch(/^get,patch configmaps kube-system gatehouse-generate-\w+$/);
  expect(rest).toEqual(['get,list namespaces', ...expected]);
});

test.each([
  [{ ...DATA, name: '{{ request.userInfo.username }}' }, {}, 'depends on who made the request'],
  [{ ...DATA, name: '{{ request.oldObject.kind }}' }, {}, 'it reads oldObject'],
  [{ ...DATA, name: "{{ random('[a-z]') }}", synchronize: true }, {}, 'set synchronize to false'],
  [{ ...DATA, kind: '{{ request.object.kind }}' }, {}, 'write one rule for each kind'],
  [{ ...DATA, ...CLONE }, {}, 'keep one of data, clone and cloneList'],
  [DATA, { match: { resources: { kinds: ['Pod/exec'] } } }, 'leaves nothing stored'],
  [DATA, { match: { resources: { kinds: ['Pod'], operations: ['DELETE'] } } }, 'a deleted trigger'],
])('%j with %j is refused', (generate, rule, reason) => {
  expect(() => generatorOf(generate, rule)).toThrow(reason);
});

test.each([
  [CLONE, {}, 'copies and generates only within its namespace'],
  [{ ...DATA, namespace: 'blog' }, {}, 'copies and generates only within its namespace'],
  [DATA, { context: [{ name: 'a', configMap: { name: 'a', namespace: 'blog' } }] }, 'not in blog'],
])('a namespaced Policy with %j and %j is refused', (generate, rule, reason) => {
  const policy = {
    ...policyWith({ generate, ...rule }, {}, { namespace: 'shop' }),
    kind: 'Policy',
  };
  expect(() => loadDocuments(documentsOf([policy]))).toThrow(reason);
});

test('a kind does not count as absent while a group that may have it is down', async () => {
  const findServed = servedIn({
    groups: async () => ['up', 'down'],
    discover: async (group) =>
      group === 'up' ? [{ kind: 'Widget' }] : Promise.reject(new Error('no answer')),
  });
  const find = (kind) => findServed({ group: '*', version: '*', kind });
  expect(await find('Widget')).toEqual([{ kind: 'Widget' }]);
  await expect(find('Gadget')).rejects.toThrow('no answer');
});
