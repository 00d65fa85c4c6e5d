import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toYaml } from '../../../infra/yaml/write.ts';
import { folderWith } from '../../harness/files.ts';
import { pod } from '../../harness/objects.ts';
import { describeWith, programPath } from '../../harness/parts.ts';
import { gatehouse, run } from '../../harness/processes.ts';

const config = (settings) => ({
  name: 'platform',
  functions: { 'pod-naming': { params: { pattern: 'kuku' }, ...settings } },
  clusters: { prod: {}, staging: { modes: { 'pod-naming': 'warn' } } },
});
const cwd = folderWith({
  'gatehouse.yaml': config({
    exemptions: [
      { reason: 'on call', users: ['deployer'], groups: ['ops'] },
      { reason: 'migration', names: ['web-1'], expires: '2020-01-01' },
    ],
  }),
  'looser.yaml': config({ params: { pattern: 'web|kuku' } }),
  'apps/kuku.YML': pod('kuku-1'),
  'apps/deep/web.json': JSON.stringify(pod('web-1')),
  'apps/notes.txt': 'a: [',
  'apps/.cache/old.yaml': pod('hidden'),
  'apps/chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  'apps/chart/values.yaml': { name: 'web-2' },
  'apps/chart/templates/pod.yaml': toYaml([pod('NAME')]).replace('NAME', '{{ .Values.name }}'),
  'broken/a.yaml': `${toYaml([pod('kuku-2')])}---\nspec:\n\ta: 1\n`,
  'broken/b.yaml': Buffer.from('kind: Pod # café', 'latin1'),
  'overlay/kustomization.yaml': { namePrefix: 'kuku-', namespace: 'shop', resources: ['a.yaml'] },
  'overlay/a.yaml': pod('web-3'),
});
symlinkSync('..', join(cwd, 'apps/deep/loop'));

async function check(args, input) {
  const { code, stdout, stderr } = await gatehouse(['check', '-o', 'json', ...args], {
    cwd,
    input,
  });
  const { results } = JSON.parse(stdout);
  return { code, stderr, results, verdicts: results.map((r) => `${r.file} ${r.verdict}`) };
}

test('a folder is searched for manifests, each is judged once, and a denial exits 1', async () => {
  const { code, verdicts, stderr } = await check(['apps', './apps/kuku.YML']);
  expect([code, verdicts]).toEqual([1, ['apps/deep/web.json deny', 'apps/kuku.YML pass']]);
  expect(stderr.split('\n')).toEqual([
    'warning: the exemption "migration" from pod-naming expired on 2020-01-01; remove or extend it',
    'warning: apps/chart/templates is not checked; pipe `helm template` into `check -`',
    '',
  ]);
});

test('what cannot be read is named and exits 2, and the rest is still judged', async () => {
  const { code, verdicts, stderr } = await check(['broken', 'absent.yaml', 'apps/deep']);
  expect([code, verdicts]).toEqual([2, ['broken/a.yaml pass', 'apps/deep/web.json deny']]);
  expect(stderr).toContain('broken/a.yaml:11: Tabs are not allowed as indentation');
  expect(stderr).toMatch(/broken\/b.yaml: cannot be read: .*utf-8/);
  expect(stderr).toContain('absent.yaml: cannot be read: ENOENT');
});

test('empty input is not a clean run', async () => {
  expect(await check(['-'], '# nothing\n')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the input holds no manifests'),
  });
});

test.each([
  [['--cluster', 'staging'], 'warn'],
  [['--as', 'deployer', '--as-group', 'ops', '--as-group', 'other'], 'skip'],
  [['--against', 'looser.yaml'], 'pass'],
])('with %j, the denied Pod gives %s and the run exits 0', async (flags, verdict) => {
  expect(await check(['apps/deep', ...flags])).toMatchObject({ code: 0, results: [{ verdict }] });
});

test('--against exits 1 when a verdict would flip to deny', async () => {
  const args = ['check', 'apps', '--config', 'looser.yaml', '--against', 'gatehouse.yaml'];
  const { code, stdout } = await gatehouse(args, { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^pass → deny {2}pod-naming {2}Pod default\/web-1\n/);
  expect(stdout).toContain('2 objects, with verdicts that would flip to: 1 deny, 0 warn');
});

describeWith(['helm', 'kubernetes'], 'rendered input', () => {
  test('from `helm template` names the template', async () => {
    const { stdout } = await run(programPath('helm'), ['template', 'apps/chart'], { cwd });
    expect((await check(['-'], stdout)).results).toMatchObject([
      { file: '<stdin>', name: 'web-2', verdict: 'deny', template: 'shop/templates/pod.yaml' },
    ]);
  });

  test('from kustomize is judged as it was built', async () => {
    const { stdout } = await run(programPath('kubectl'), ['kustomize', 'overlay'], { cwd });
    expect(await check(['-'], stdout)).toMatchObject({
      code: 0,
      results: [{ namespace: 'shop', name: 'kuku-web-3', verdict: 'pass' }],
    });
  });
});
