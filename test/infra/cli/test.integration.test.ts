import { expect, test } from 'vitest';
import { folderWith } from '../../harness/files.ts';
import { constraint, saying } from '../../harness/gatekeeper.ts';
import { pod } from '../../harness/objects.ts';
import { gatehouse } from '../../harness/processes.ts';

const suiteOf = (name, violations, object = '../pod.yaml') => ({
  apiVersion: 'test.gatekeeper.sh/v1alpha1',
  kind: 'Suite',
  tests: [
    {
      name: 'rule',
      template: '../template.yaml',
      constraint: '../constraint.yaml',
      cases: [{ name, object, assertions: [{ violations }] }],
    },
  ],
});

const cwd = folderWith({
  'template.yaml': saying(),
  'constraint.yaml': constraint(),
  'pod.yaml': pod('web'),
  'good/suite.yaml': suiteOf('denies', 'yes'),
  'bad/any-name.yaml': suiteOf('<a> & "b"', 'no'),
  'lost/suite.yaml': suiteOf('has no file', 'yes', 'gone.yaml'),
  'broken/suite.yaml': 'tests: [',
  'none/pod.yaml': pod('web'),
});
const run = (...args) => gatehouse(['test', ...args], { cwd });

test.each([
  ['good', 0, '1 passed, 0 failed, 0 skipped, 0 not run'],
  ['bad', 1, 'expected no violations, found 1'],
  ['none', 2, 'it holds no suite.yaml or kyverno-test.yaml'],
])('the folder %s exits with %i', async (folder, code, text) => {
  expect(await run(folder)).toMatchObject({ code, stdout: expect.stringContaining(text) });
});

test('JSON has every case once, and what could not be run is no pass', async () => {
  const { code, stdout } = await run('.', 'good', '--output', 'json');
  const { results, totals } = JSON.parse(stdout);
  expect(results.map(({ file, outcome }) => `${file} ${outcome}`)).toEqual([
    'bad/any-name.yaml failed',
    'broken/suite.yaml not-run',
    'good/suite.yaml passed',
    'lost/suite.yaml not-run',
  ]);
  expect([code, totals]).toEqual([2, { passed: 1, failed: 1, skipped: 0, notRun: 2 }]);
});

test('JUnit keeps names as text, and counts a case that did not run as an error', async () => {
  const { stdout } = await run('bad', 'lost', '--output', 'junit');
  expect(stdout).not.toContain('<a>');
  expect(stdout).toMatch(/failures="1".*<failure .*errors="1".*<error /s);
});
