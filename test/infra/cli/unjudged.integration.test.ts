import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml } from '../../../infra/yaml/write.ts';
import { folderWith } from '../../harness/files.ts';
import { deployment, namespace, pod } from '../../harness/objects.ts';
import { gatehouse } from '../../harness/processes.ts';

const PRIVILEGED = {
  containers: [{ name: 'app', image: 'nginx:1.29', securityContext: { privileged: true } }],
};
const ROLLOUT = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
const config = (entry, rest) => ({
  name: 'platform',
  functions: { 'pod-security': entry },
  ...rest,
});
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
const BAD = toYaml([pod('bad-é', PRIVILEGED)]);
const FROM_HELM = `Pulled: registry.example.com/charts/shop:1.2.3
Digest: sha256:${'ab'.repeat(32)}
---
# Source: shop/templates/pod.yaml
${BAD}`;

const cwd = folderWith({
  'gatehouse.yaml': config({}),
  'rollouts.yaml': config(
    {},
    { workloadKinds: [{ ...ROLLOUT, plural: 'rollouts', template: 'spec.template' }] },
  ),
  'by-label.yaml': config({ namespaceSelector: { matchLabels: { env: 'prod', team: 'shop' } } }),
  'by-pod-label.yaml': config({ objectSelector: { matchLabels: { app: 'web' } } }),
  'workload.yaml': deployment('web', PRIVILEGED),
  'task.yaml': {
    apiVersion: 'tekton.dev/v1',
    kind: 'Task',
    metadata: { name: 'build' },
    spec: { steps: PRIVILEGED.containers },
  },
  'near/good.yaml': pod('good'),
  'near/array.json': JSON.stringify([pod('a', PRIVILEGED)]),
  'near/cased.yaml': { apiversion: 'v1', Kind: 'Pod', metadata: { generateName: 'a-' } },
  'near/empty.yaml': '',
  'near/list.yaml': { kind: 'List', items: [pod('a', PRIVILEGED)] },
  'near/patch.json': JSON.stringify([{ op: 'replace', path: '/kind', value: { kind: 'Pod' } }]),
  'utf16/config.yaml': utf16(toYaml([config({})])),
  'utf16/little.yaml': utf16(BAD),
  'utf16/big.yaml': utf16(BAD).swap16(),
  'rollout.yaml': { ...deployment('web', PRIVILEGED), ...ROLLOUT },
  'bad.yaml': BAD,
  'good.yaml': pod('good'),
  'apps/good.yaml': pod('good'),
  'apps/values.yaml': { replicas: 2 },
  'apps/web/limits.patch.yaml': 'a: [',
  'apps/vendor/deep/bad.yaml': BAD,
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop' },
  'chart/templates/pod.yaml': '{{ .Values }}',
  'docs/README.md': 'nothing',
  'linked/good.yaml': pod('good'),
  'empty.yaml': { apiVersion: 'v1', kind: 'List', items: [] },
  'old.yaml': { ...deployment('web', PRIVILEGED), apiVersion: 'apps/v1beta1' },
  'typo.yaml': { apiVersion: 'networking/v1', kind: 'Ingress', metadata: { name: 'web' } },
});
symlinkSync('../apps/vendor', join(cwd, 'linked/more'));

const run = (line, input) => gatehouse(line.split(' '), { cwd, input });
async function check(line, input) {
  const { code, stdout, stderr } = await run(`check -o json ${line}`, input);
  return { code, stderr, ...JSON.parse(stdout) };
}

test('a workload whose Pods alone are selected is not clean', async () => {
  expect(await check('--strict --config by-pod-label.yaml workload.yaml')).toMatchObject({
    code: 2,
    results: [{ verdict: 'skip', reason: expect.stringContaining('the labels of its Pods') }],
  });
});

test('the steps of a pipeline are not clean', async () => {
  expect(await check('--strict task.yaml')).toMatchObject({
    code: 2,
    results: [
      { reason: expect.stringContaining('the containers at spec.steps[0] were not judged') },
    ],
  });
});

test('in a folder, what is nearly a manifest fails --strict, and an empty file is named', async () => {
  const { code, problems, passedOver } = await check('--strict near');
  const files = ['near/array.json', 'near/cased.yaml', 'near/list.yaml'];
  expect([code, problems.map(({ file }) => file)]).toEqual([2, files]);
  expect(passedOver).toContainEqual({ file: 'near/empty.yaml', reason: 'it is empty' });
});

describe('a privileged Rollout', () => {
  test('is a skip that says how to have it judged', async () => {
    expect(await check('rollout.yaml')).toEqual({
      code: 0,
      stderr: 'warning: 1 object could not be judged in full; --strict would exit 2\n',
      results: [
        expect.objectContaining({
          function: 'pod-security',
          verdict: 'skip',
          unjudged: true,
          reason:
            'the containers at spec.template.spec were not judged; add { apiVersion: argoproj.io/v1alpha1, kind: Rollout, plural: <its plural>, template: spec.template } to workloadKinds',
        }),
      ],
    });
  });

  test('is denied once its kind is in workloadKinds', async () => {
    const field = 'spec.template.spec.containers[0].securityContext.privileged';
    expect(await check('rollout.yaml --config rollouts.yaml --strict')).toMatchObject({
      code: 1,
      results: [{ verdict: 'deny', violations: [{ field }] }],
    });
  });
});

describe('a Pod in a namespace whose labels are unknown', () => {
  const line = 'bad.yaml --config by-label.yaml';

  test('ends the text report with that, and exits 0', async () => {
    const { code, stdout } = await run(`check ${line}`);
    expect(code).toBe(0);
    expect(stdout).toContain('put that Namespace in the input, or pass --namespace-labels');
    expect(stdout).toMatch(/1 skip, 0 pass; 1 object could not be judged in full\n$/);
  });

  test.each([
    ['text', 'some input could not be judged'],
    ['json', '"problems":[{"file":"bad.yaml","line":1,"message":"pod-security could not judge Pod'],
    ['sarif', '"executionSuccessful":false'],
    ['junit', 'errors="1"'],
    ['html', '<b>Not judged:</b> bad.yaml:1: pod-security could not judge Pod'],
  ])('exits 2 under --strict, and %s says so', async (format, text) => {
    expect(await run(`check ${line} --strict -o ${format}`)).toMatchObject({
      code: 2,
      stdout: expect.stringContaining(text),
    });
  });

  test.each([
    ['--namespace-labels env=prod,team=shop', 1],
    ['--namespace-labels env=prod --namespace-labels team=shop', 1],
    ['--namespace-labels env=lab', 0],
    ['--namespace-labels=', 0],
    ['--against by-label.yaml', 2],
    ['--namespace-labels env', 2],
  ])('with --strict %s exits %i', async (flags, code) => {
    expect((await run(`check ${line} --strict ${flags}`)).code).toBe(code);
  });

  test('takes those of a Namespace in the input over the flag', async () => {
    const input = toYaml([namespace('default', { env: 'lab' })]);
    const flags = '--strict --namespace-labels env=prod,team=shop';
    expect(await check(`${line} - ${flags}`, input)).toMatchObject({ code: 0, results: [] });
  });
});

test.each([
  ['good.yaml docs', 'docs: not judged: it holds no manifests'],
  ['good.yaml empty.yaml', 'empty.yaml: not judged: it holds no manifests'],
  ['good.yaml -', '<stdin>: not judged: it holds no manifests'],
  ['good.yaml chart', 'chart/templates: not judged: pipe `helm template`'],
  ['linked', 'linked/more: not judged: name this link'],
  ['old.yaml', 'only an API server can convert'],
  ['typo.yaml', 'typo.yaml:1: not judged: no kind Ingress is known in networking/v1'],
])('`check %s` exits 0 with a caveat, and 2 under --strict', async (paths, problem) => {
  expect(await run(`check ${paths}`)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/; 1 .* could not be judged in full\n$/),
  });
  expect(await run(`check ${paths} --strict`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(problem),
  });
});

test('the summary says when no policy applies', async () => {
  expect((await run('check bad.yaml -n kube-system --strict')).stdout).toBe(
    '1 object: 0 deny, 0 warn, 0 skip, 0 pass; no policy applies to 1 object\n',
  );
});

describe('--exclude', () => {
  test.each(['vendor', 'apps/vendor', './apps/vendor/', 'vendor/**', '**/vendor/**'])(
    '%s leaves out a folder, and the report names what was left out',
    async (glob) => {
      expect(await check(`apps --strict --exclude ${glob} --exclude *.patch.yaml`)).toMatchObject({
        code: 0,
        stderr: '',
        results: [{ name: 'good' }],
        passedOver: [
          { file: 'apps/vendor', reason: `it matches --exclude ${glob}` },
          { file: 'apps/web/limits.patch.yaml', excluded: true },
          { file: 'apps/values.yaml', reason: 'it is not a manifest' },
        ],
      });
    },
  );

  test('holds for files that are named, and leaving out everything is no clean run', async () => {
    const line = 'apps/vendor/deep/bad.yaml --strict --exclude vendor';
    expect((await check(`${line} good.yaml`)).code).toBe(0);
    expect((await check(line)).code).toBe(2);
  });
});

describe('UTF-16', () => {
  test('gives the verdicts of UTF-8, from files, standard input and the config', async () => {
    const [{ file, ...plain }] = (await check('bad.yaml')).results;
    const line = 'utf16/little.yaml utf16/big.yaml - --config utf16/config.yaml';
    expect(await check(line, utf16(BAD))).toMatchObject({
      code: 1,
      results: [plain, plain, plain],
    });
  });

  test('is read by `invoke`', async () => {
    const { stdout } = await run('invoke pod-security utf16/big.yaml');
    expect(JSON.parse(stdout).response.allowed).toBe(false);
  });
});

describe("helm's output for a chart from a registry", () => {
  test('is judged, and its first lines are named', async () => {
    expect(await check('- --strict', FROM_HELM)).toMatchObject({
      code: 1,
      results: [{ verdict: 'deny' }],
      passedOver: [{ line: 1, reason: "these are helm's Pulled: and Digest: lines" }],
    });
  });

  test('is placed in its template by SARIF', async () => {
    const { stdout } = await run('check - -o sarif', FROM_HELM);
    expect(JSON.parse(stdout).runs[0].results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'shop/templates/pod.yaml' },
      region: { startLine: 1 },
    });
  });
});

describe('`invoke`', () => {
  test.each([
    ["helm's output", FROM_HELM],
    ['a List of one', toYaml([{ apiVersion: 'v1', kind: 'List', items: [pod('a', PRIVILEGED)] }])],
  ])('denies the Pod in %s', async (_, input) => {
    const { stdout } = await run('invoke pod-security -', input);
    expect(JSON.parse(stdout).response.allowed).toBe(false);
  });

  test('does not admit a kind that cannot exist', async () => {
    expect(await run('invoke pod-security -', BAD.replace('Pod', 'pod'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no kind pod in v1'),
    });
  });
});
