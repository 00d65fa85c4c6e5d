import { expect, test } from 'vitest';
import { loadDeployment } from '../../../infra/config/load.ts';
import { configFile } from '../../harness/files.ts';

const policyOn = (kind) => `
  import { defineValidator, ${kind} } from 'gatehouse';
  export default defineValidator({ on: [${kind}], validate() {} });`;

test('settings that can have no effect are warned of, each with its line', () => {
  const config = `name: platform
clusters: { prod: {}, staging: {} }
exemptions:
  - reason: Typing mistakes
    clusters: [prdo, stag*]
    namespaces: [Shop, team-*]
    names: ['*-canary']
workloadKinds:
  - { apiVersion: argoproj.io/v1alpha1, kind: Rollout, plural: rollouts, template: spec.template }
functions:
  exec:
    use: ./exec.ts
    inVpc: true
    objectSelector: { matchLabels: { a: b } }
  nodes:
    use: ./nodes.ts
    namespaceSelector: { matchLabels: { a: b } }
`;
  const file = configFile(config, { 'exec.ts': policyOn('PodExec'), 'nodes.ts': policyOn('Node') });
  expect(loadDeployment(file).warnings.map((text) => text.replace(file, ''))).toEqual([
    ':5: exemptions[0].clusters[0]: "prdo" matches nothing; the clusters are prod, staging',
    ':6: exemptions[0].namespaces[0]: "Shop" matches nothing; no namespace can have that name',
    ':7: exemptions[0].names[0]: "*-canary" matches nothing; a * stands for something only at the end',
    ':13: functions.exec.inVpc: has no effect without a vpc; add one, or remove this',
    expect.stringContaining(':14: functions.exec.objectSelector: keeps exec'),
    expect.stringContaining(':17: functions.nodes.namespaceSelector: has no effect'),
    ':8: workloadKinds: has no effect, since no function is a pod policy',
  ]);
});

test.each([
  [{ template: 'spec.templates[0]' }, 'must be field names with dots between them'],
  [{ plural: 'Rollouts' }, 'must be a resource in lower case'],
  [{ apiVersion: 'apps/v1', kind: 'Deployment' }, 'is built in'],
  [{ apiVersion: 'argoproj.io/v1' }, 'names a kind twice'],
])('a workload kind with %j is refused', (change, message) => {
  const rollout = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    plural: 'rollouts',
    template: 'spec.template',
  };
  const file = configFile({ functions: {}, workloadKinds: [rollout, { ...rollout, ...change }] });
  expect(() => loadDeployment(file)).toThrow(message);
});
