import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { App, cx_api, Stack } from 'aws-cdk-lib';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildDeployment } from '../../../infra/artifacts/build.ts';
import { Gatehouse } from '../../../infra/aws/index.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { readAssembly, synthesize } from '../../harness/assembly.ts';
import { configFile, folderWith } from '../../harness/files.ts';
import { gatehouse } from '../../harness/processes.ts';
import { naming, withNag } from './configs.ts';

let shipped;
beforeAll(() => {
  shipped = synthesize(packagePath('gatehouse.yaml'), withNag);
});

describe('the shipped config', () => {
  test('gives each function a Lambda, a role, a log group and a route of its own', () => {
    const lambdas = shipped.resources('AWS::Lambda::Function');
    expect(lambdas).toMatchObject(
      ['default-labels', 'pod-naming', '_fallback'].map((name) => ({
        FunctionName: `platform-${name}`,
        Runtime: 'nodejs24.x',
        Architectures: ['arm64'],
      })),
    );
    expect(
      new Set(lambdas.map(({ Role }) => shipped.referredTo('AWS::IAM::Role', Role).id)).size,
    ).toBe(3);
    expect(
      lambdas.map(({ LoggingConfig }) => shipped.referredTo('AWS::Logs::LogGroup', LoggingConfig)),
    ).toMatchObject(
      ['default-labels', 'pod-naming', '_fallback'].map((name) => ({
        LogGroupName: `/gatehouse/platform/${name}`,
        RetentionInDays: 30,
      })),
    );
    expect(
      shipped.routes().map(({ key, timeoutMs, target }) => [key, timeoutMs, target.name]),
    ).toEqual([
      ['POST /default-labels/{caller+}', 9000, 'default-labels'],
      ['POST /pod-naming/{caller+}', 9000, 'pod-naming'],
      ['$default', 9000, '_fallback'],
    ]);
  });

  test('deploys the very artifacts that `build` writes', () => {
    const artifacts = (list) => list.map(({ dir }) => readFileSync(join(dir, 'index.mjs'), 'utf8'));
    const built = buildDeployment(loadDeployment(packagePath('gatehouse.yaml')), folderWith());
    expect(artifacts(shipped.routes().map(({ target }) => target))).toEqual(artifacts(built));
  });

  test("emits both configurations, trusting Amazon's five roots", () => {
    const { configurations } = shipped.release.clusters[0];
    expect(
      configurations.map(({ kind, webhooks }) => [kind, webhooks[0].clientConfig.url]),
    ).toEqual([
      ['MutatingWebhookConfiguration', 'https://{{host}}/default-labels/default/{{token}}'],
      ['ValidatingWebhookConfiguration', 'https://{{host}}/pod-naming/default/{{token}}'],
    ]);
    const pem = Buffer.from(
      configurations[0].webhooks[0].clientConfig.caBundle,
      'base64',
    ).toString();
    const keyHashes = pem.split(/(?=-----BEGIN)/).map((root) =>
      createHash('sha256')
        .update(new X509Certificate(root).publicKey.export({ type: 'spki', format: 'der' }))
        .digest('hex'),
    );
    // As Amazon Trust Services publishes them.
    expect(keyHashes).toEqual([
      'fbe3018031f9586bcbf41727e417b7d1c45c2f47f93be372a17b96b50757d5a2',
      '7f4296fc5b6a4e3b35d3c369623e364ab1af381d8fa7121533c9d6c633ea2461',
      '36abc32656acfc645c61b71613c4bf21c787f5cabbee48348d58597803d7abc9',
      'f7ecded5c66047d28ed6466b543c40e0743abe81d109254dcf845d4c2c7853c5',
      '2b071c59a0a0ae76b0eadb2bad23bad4580b69c3601b630c2eaf0613afa83f92',
    ]);
  });

  test('is protected from termination, and says how to lift that after a failed first deploy', () => {
    const stack = new cx_api.CloudAssembly(shipped.dir).getStackByName('platform');
    expect(stack.terminationProtection).toBe(true);
    expect(stack.messages.map(({ entry }) => entry.data)).toEqual([
      expect.stringMatching(
        /update-termination-protection --no-enable-termination-protection --stack-name platform$/,
      ),
    ]);
  });
});

test("twenty functions for fifty clusters fit CloudFormation's limits", () => {
  const many = (count, prefix, value) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}-${at}`, value]));
  const app = new App({ outdir: folderWith() });
  new Gatehouse(new Stack(app, 'platform'), 'Admission', {
    name: 'platform',
    functions: many(20, 'naming', naming),
    clusters: many(50, 'cluster', {}),
  });
  const { template, templateFile, release } = readAssembly(app.synth().directory);
  expect(release.clusters.map(({ configurations }) => configurations[0].webhooks.length)).toEqual(
    Array(50).fill(20),
  );
  expect(Object.keys(template.Resources).length).toBeLessThan(500);
  expect(readFileSync(templateFile).length).toBeLessThan(1_000_000);
  expect(JSON.stringify(template.Outputs).length).toBeLessThan(1024);
});

test('the construct reports every mistake in its props', () => {
  const props = { name: 'Bad', functions: { 'pod-naming': { mode: 'loud' } } };
  expect(() => new Gatehouse(new Stack(), 'Admission', props)).toThrow(
    /^name: .*\nfunctions\["pod-naming"\].mode: .*\nfunctions\["pod-naming"\].params.pattern: is required$/,
  );
});

test('cdk-nag would notice a finding that is not acknowledged', () => {
  const app = new App({ outdir: folderWith() });
  withNag(app);
  const { api } = new Gatehouse(new Stack(app, 'platform'), 'Admission', {
    name: 'platform',
    functions: {},
  });
  api.addStage('Unlogged', { stageName: 'unlogged' });
  expect(() => app.synth()).toThrow(/APIG1/);
});

test('`npm run synth` writes cdk.out, and reports a bad config without a stack trace', async () => {
  const synth = (file) => gatehouse(['synth'], { cwd: dirname(file) });
  const good = configFile({ functions: { naming } });
  const context = { '@aws-cdk/core:suppressTemplateIndentation': true };
  writeFileSync(join(dirname(good), 'cdk.json'), `\uFEFF${JSON.stringify({ context })}`);
  expect(await synth(good)).toMatchObject({ code: 0 });
  const { routes, templateFile } = readAssembly(join(dirname(good), 'cdk.out'));
  expect(routes()).toHaveLength(2);
  expect(readFileSync(templateFile, 'utf8')).not.toContain('\n');
  expect(await synth(configFile('functions: {}'))).toMatchObject({
    code: 2,
    stderr: 'gatehouse.yaml:1: name: is required\n',
  });
});
