import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gatekeeperSuites } from '../../../../infra/suites/gatekeeper/index.ts';
import { folderWith } from '../../../harness/files.ts';
import { constraint, saying, template } from '../../../harness/gatekeeper.ts';
import { namespace, pod } from '../../../harness/objects.ts';

const review = (request) => ({
  apiVersion: 'admission.k8s.io/v1beta1',
  kind: 'AdmissionReview',
  request,
});
const none = [{ violations: false }];

/** The outcome and message of a suite with one case. */
async function outcomeOf(one, files = {}, more = {}) {
  const dir = folderWith({
    't.yaml': saying('"it is wrong"'),
    'c.yaml': constraint(),
    'o.yaml': pod('web'),
    ...files,
  });
  const cases = [{ name: 'case', object: 'o.yaml', assertions: [{}], ...one }];
  const tests = [{ name: 'test', template: 't.yaml', constraint: 'c.yaml', cases, ...more }];
  const results = [];
  for await (const { outcome, message } of gatekeeperSuites.run({ tests }, join(dir, 'suite.yaml')))
    results.push(message ? `${outcome}: ${message}` : outcome);
  return results.join();
}

test.each([
  [{ violations: 'yes' }, 'passed'],
  [{ violations: 1, message: '(?i)WRONG$' }, 'passed'],
  [{ violations: 'no', message: 'other' }, 'passed'],
  [{ violations: false }, 'failed: expected no violations, found 1\nviolation: it is wrong'],
  [{ violations: '2' }, 'failed: expected 2 violations, found 1\nviolation: it is wrong'],
  [
    { message: 'other' },
    'failed: expected at least 1 violation matching /other/, found 0\nviolation: it is wrong',
  ],
])('the assertion %j', async (assertion, outcome) => {
  expect(await outcomeOf({ assertions: [assertion] })).toBe(outcome);
});

test.each([
  [pod('web'), '^/web$'],
  [pod({ name: 'web', namespace: 'kube-system' }), '^/web$'],
  [review({ object: pod('web') }), '^/web$'],
  [review({ operation: 'UPDATE', object: pod('web') }), '^UPDATE/web$'],
  [review({ operation: 'DELETE', oldObject: pod('old') }), '^DELETE/old$'],
])('an object is judged as it is written (%#)', async (object, message) => {
  const said = saying(
    'request.operation + "/" + variables.anyObject.metadata.name + (has(variables.anyObject.spec.dnsPolicy) ? " defaulted" : "")',
  );
  expect(await outcomeOf({ assertions: [{ message }] }, { 't.yaml': said, 'o.yaml': object })).toBe(
    'passed',
  );
});

test.each([
  ['gator.gatekeeper.sh', 1],
  ['validation.gatekeeper.sh', 0],
])('a warning that is scoped to %s counts as %i', async (name, violations) => {
  const scopedEnforcementActions = [{ action: 'warn', enforcementPoints: [{ name }] }];
  const scoped = constraint({ enforcementAction: 'scoped', scopedEnforcementActions });
  expect(await outcomeOf({ assertions: [{ violations }] }, { 'c.yaml': scoped })).toBe('passed');
});

const selecting = {
  'c.yaml': constraint({ match: { namespaceSelector: { matchLabels: { a: 'b' } } } }),
  'o.yaml': pod({ name: 'web', namespace: 'shop' }),
  'n.yaml': namespace('shop', { a: 'b' }),
};

test('a namespace selector looks in the inventory', async () => {
  expect(await outcomeOf({ inventory: ['n.yaml'] }, selecting)).toBe('passed');
});

test.each([
  [{}, selecting, 'it needs the Namespace shop'],
  [{ object: 'absent.yaml' }, {}, 'absent.yaml'],
  [{ object: '/o.yaml' }, {}, 'object must be a path relative to the suite'],
  [{ assertions: [] }, {}, 'it has no assertions'],
  [{ assertions: [{ violations: 0, message: '(' }] }, {}, 'missing closing )'],
  [{}, { 'o.yaml': 'kind: A\n---\nkind: B' }, 'exactly one object'],
  [{}, { 'o.yaml': review({ operation: 'DELETE' }) }, 'has no oldObject'],
  [{}, { 'o.yaml': { apiVersion: 'v1', kind: 'Event' } }, 'never sent such a request'],
  [{}, { 't.yaml': template({}) }, 'needs rego'],
  [{}, { 'c.yaml': pod('web') }, 'c.yaml does not begin with a constraint'],
])('a case that cannot run is no pass (%#)', async (one, files, reason) => {
  const outcome = await outcomeOf({ assertions: none, ...one }, files);
  expect([outcome.split(':')[0], outcome]).toEqual(['not-run', expect.stringContaining(reason)]);
});

test('a case or a test can be skipped', async () => {
  expect([await outcomeOf({ skip: true }), await outcomeOf({}, {}, { skip: true })]).toEqual([
    'skipped',
    'skipped',
  ]);
});

test.each([
  [
    { 'c.yaml': constraint({ parameters: 1 }), 't.yaml': saying('"no"', { type: 'object' }) },
    /^passed/,
  ],
  [{}, /^failed: expected the constraint to be invalid/],
  [{ 't.yaml': template({}) }, /^not-run/],
])('`invalid` is about the constraint alone (%#)', async (files, outcome) => {
  expect(await outcomeOf({}, files, { invalid: true })).toMatch(outcome);
});

test('a misspelt key is an error', async () => {
  await expect(outcomeOf({ assertions: [{ violation: false }] })).rejects.toThrow(
    'violation: unknown key',
  );
});
