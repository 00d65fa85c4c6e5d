import { App } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { createStacks } from '../../../infra/aws/index.ts';
import { changesBeyondAliases, describeChanges } from '../../../infra/rollout/template-changes.ts';
import { readAssembly, synthesize } from '../../harness/assembly.ts';
import { configFile, folderWith } from '../../harness/files.ts';

const images = (...registries) => ({ params: { registries } });

/** Its kinds, RBAC and IAM all follow from its params. */
const VARYING = `
import * as z from 'zod';
import { ConfigMap, defineValidator, Pod, Service } from 'gatehouse';
export default defineValidator({
  params: z.object({ bucket: z.string(), wide: z.boolean().default(false) }),
  on: ({ wide }) => (wide ? [Pod, Service] : [Pod]),
  access: ({ wide }) => (wide ? [{ resource: ConfigMap, verbs: ['get'] }] : []),
  aws: ({ bucket }) => [{ actions: ['s3:GetObject'], resources: ['arn:aws:s3:::' + bucket + '/*'] }],
  validate() {},
});`;

const app = new App({ outdir: folderWith() });
const stacks = createStacks(
  app,
  configFile(
    {
      functions: { own: { use: './own.ts', params: { bucket: 'usual' } } },
      stacks: { canary: {}, eu: { account: '111122223333', region: 'eu-west-1' } },
      clusters: {
        legacy: {},
        staging: { stack: 'canary' },
        paris: { stack: 'eu', params: { own: { bucket: 'paris' } } },
        milan: {
          stack: 'eu',
          standby: 'canary',
          access: { eks: 'milan' },
          params: { own: { bucket: 'milan', wide: true } },
        },
      },
    },
    { 'own.ts': VARYING },
  ),
);
const { directory } = app.synth();
const [canary, eu, main] = stacks.map(({ stackName }) => readAssembly(directory, stackName));
const clusterIn = ({ release }, name) => release.clusters.find((one) => one.name === name);

test('each stack has its own place, and the default one goes last', () => {
  expect(stacks.map(({ stackName, environment }) => [stackName, environment])).toEqual([
    ['platform-canary', 'aws://unknown-account/unknown-region'],
    ['platform-eu', 'aws://111122223333/eu-west-1'],
    ['platform', 'aws://unknown-account/unknown-region'],
  ]);
});

test('a stack has tokens for its clusters and for those that it stands by for', () => {
  const secrets = (one) => one.resources('AWS::SecretsManager::Secret').map(({ Name }) => Name);
  expect([canary, eu, main].map(secrets)).toEqual([
    ['gatehouse/platform-canary/callers/staging', 'gatehouse/platform-canary/callers/milan'],
    ['gatehouse/platform-eu/callers/paris', 'gatehouse/platform-eu/callers/milan'],
    ['gatehouse/platform/callers/legacy'],
  ]);
});

test('two stacks can share an account: no name is in both', () => {
  const names = ({ template }) =>
    Object.values(template.Resources).flatMap(({ Type, Properties = {} }) =>
      Object.entries(Properties)
        .filter(([key, value]) => /Name$/.test(key) && typeof value === 'string')
        .filter(([, value]) => value.includes('platform'))
        .map(([, value]) => `${Type} ${value}`),
    );
  expect(names(canary).length).toBeGreaterThan(10);
  expect(names(canary).filter((name) => names(main).includes(name))).toEqual([]);
});

test("rules and RBAC are each cluster's own", () => {
  const summary = ({ configurations: [{ webhooks }], prerequisites }) => [
    webhooks
      .flatMap(({ rules }) => rules.flatMap(({ resources }) => resources))
      .includes('services'),
    prerequisites.some(({ kind }) => kind === 'ClusterRole'),
  ];
  expect(summary(clusterIn(eu, 'paris'))).toEqual([false, false]);
  expect(summary(clusterIn(eu, 'milan'))).toEqual([true, true]);
});

test("IAM is the union over a stack's clusters, and no more", () => {
  const buckets = (one) =>
    JSON.stringify(one.rolePolicies().own)
      .match(/(?<=s3:::)\w+/g)
      .sort();
  expect([canary, eu, main].map(buckets)).toEqual([
    ['milan', 'usual'],
    ['milan', 'paris'],
    ['usual'],
  ]);
});

test('a standby in another region reads through service accounts, under the same RBAC', () => {
  const [own, standby] = [eu, canary].map((one) => clusterIn(one, 'milan'));
  expect([own.accounts, standby.accounts]).toEqual([[], ['own']]);
  expect(standby.prerequisites).toEqual(own.prerequisites);
  expect(canary.resources('AWS::EKS::AccessEntry')).toEqual([]);
  const { subjects } = own.prerequisites.find(({ kind }) => kind === 'ClusterRoleBinding');
  expect(subjects.map(({ kind }) => kind)).toEqual(['Group', 'ServiceAccount']);
});

test.each([
  ['a param', { 'allowed-images': images('b.example') }, ''],
  ['a mode', { 'allowed-images': { ...images('a.example'), mode: 'warn' } }, ''],
  [
    'a function',
    { other: { use: 'allowed-images', ...images('a.example') } },
    'removes 1 IAM::Role',
  ],
  ['a timeout', { 'allowed-images': { ...images('a.example'), timeoutSeconds: 3 } }, 'Integration'],
])(
  'a release that changes %s is told from one that aliases can take back',
  (_, functions, says) => {
    const [before, after] = [{ 'allowed-images': images('a.example') }, functions].map(
      (one) => synthesize(configFile({ functions: one })).template,
    );
    const description = describeChanges(changesBeyondAliases(before, after));
    expect(description).toEqual(says && expect.stringContaining(says));
  },
);

test("the gateway's 413s count towards an alarm", () => {
  const [{ FilterPattern, MetricTransformations }] = main.resources('AWS::Logs::MetricFilter');
  expect(FilterPattern).toContain('$.status = "413"');
  expect(main.resources('AWS::CloudWatch::Alarm')).toContainEqual(
    expect.objectContaining({ MetricName: MetricTransformations[0].MetricName }),
  );
});
