import { statSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { loadDeployment } from '../../../infra/config/load.ts';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';
import { naming, withNag } from './configs.ts';

const WEBHOOKS = 'Custom::GatehouseWebhooks';
const numbered = (count, name, entryAt) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${name}-${at}`, entryAt(at)]));
const fleetOf = (count) =>
  numbered(count, 'production', (at) => ({
    access: { eks: `production-eu-west-1-${at}` },
    installOnDeploy: true,
  }));

/** How many custom resources CloudFormation can run in each round, as their dependencies allow. */
function rounds(assembly) {
  const all = assembly.resources(WEBHOOKS);
  const sizes = [];
  for (const { DependsOn } of all) {
    const round = all.filter(({ id }) => DependsOn.includes(id)).length;
    sizes[round] = (sizes[round] ?? 0) + 1;
  }
  return sizes;
}

describe('20 functions, one of which reads the cluster, and 50 clusters with installOnDeploy', () => {
  let stack;
  beforeAll(() => {
    const functions = { ...numbered(19, 'naming', () => naming), frozen: { use: './frozen.ts' } };
    stack = synthesize(configFile({ functions, clusters: fleetOf(50) }, policies), withNag);
  });

  test('fit in one template', () => {
    expect(stack.resources(WEBHOOKS)).toHaveLength(50);
    expect(statSync(stack.templateFile).size).toBeLessThan(1_000_000);
    expect(Object.keys(stack.template.Resources).length).toBeLessThanOrEqual(500);
  });

  test('are installed after, and uninstalled before, everything that serves them', () => {
    const serving = ['ApiGatewayV2::Route', 'ApiGatewayV2::Stage', 'SecretsManager::Secret']
      .flatMap((type) => stack.resources(`AWS::${type}`))
      .map(({ id }) => id);
    expect(serving).toHaveLength(21 + 1 + 50);
    for (const { DependsOn } of stack.resources(WEBHOOKS))
      expect(serving.filter((id) => !DependsOn.includes(id))).toEqual([]);
  });

  test('are installed five at a time', () => {
    expect(rounds(stack)).toEqual(Array(10).fill(5));
  });
});

test.each([
  [4, [2, 2]],
  [1, [1, 1, 1, 1]],
])('with a reserved concurrency of %i, clusters go in rounds of %j', (reserved, expected) => {
  const functions = { naming: { ...naming, reservedConcurrency: reserved } };
  expect(rounds(synthesize(configFile({ functions, clusters: fleetOf(4) })))).toEqual(expected);
});

test.each(['prod-eks', 'arn:aws:eks:us-east-1:111122223333:cluster/prod-eks'])(
  'a second entry that installs %s is a mistake in the config',
  (eks) => {
    const clusters = {
      prod: { access: { eks: 'prod-eks' }, installOnDeploy: true },
      production: { access: { eks }, installOnDeploy: true },
    };
    expect(() => loadDeployment(configFile({ functions: { naming }, clusters }))).toThrow(
      /gatehouse.yaml:\d+: clusters.production.installOnDeploy: prod already installs this EKS cluster; keep the key on one entry/,
    );
  },
);
