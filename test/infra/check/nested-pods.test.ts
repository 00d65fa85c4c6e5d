import { expect, test } from 'vitest';
import { checked, simulatorFor } from '../../harness/check.ts';
import { deployment, pod } from '../../harness/objects.ts';

const type = { apiVersion: 'example.com/v1', kind: 'Fleet' };
const simulator = simulatorFor({
  functions: { 'pod-security': { exemptions: [{ reason: 'old', names: ['legacy'] }] } },
  workloadKinds: [{ ...type, plural: 'fleets', template: 'spec.leader' }],
});
const template = { spec: pod('a').spec };
const hostile = { spec: pod('a', { hostPID: true }).spec };
const fleet = (spec) => ({ ...type, metadata: { name: 'a' }, spec });
const ship = (spec, metadata = { name: 'a' }) => ({ ...type, kind: 'Ship', metadata, spec });
const UNREACHABLE = 'workloadKinds cannot reach them, so check a Pod that is made from them';

test.each([
  ['deep inside', ship({ job: { template } }), 'skip', 'template: spec.job.template }'],
  ['without an image', ship({ t: { spec: { containers: [{}] } } }), 'skip', 'template: spec.t }'],
  [
    'in a list',
    ship({ tasks: [template] }),
    'skip',
    `spec.tasks[0].spec were not judged; ${UNREACHABLE}`,
  ],
  [
    'as a whole manifest',
    ship({ manifest: deployment('b') }),
    'skip',
    'spec.manifest.spec.template }',
  ],
  [
    'in a PodTemplate',
    { apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 'a' }, template },
    'skip',
    'plural: podtemplates, template: template }',
  ],
  ['at another path', fleet({ template }), 'skip', 'set the template of Fleet to spec.template'],
  ['beside one that passes', fleet({ leader: template, worker: hostile }), 'skip', UNREACHABLE],
  ['beside one that is denied', fleet({ leader: hostile, worker: template }), 'deny', UNREACHABLE],
])('a template %s is marked as not judged', async (_, object, verdict, reason) => {
  expect((await checked([object], simulator)).results).toMatchObject([
    { verdict, unjudged: true, reason: expect.stringContaining(reason) },
  ]);
});

test.each([
  ['is judged', fleet({ leader: template })],
  ['is exempt', ship({ template }, { name: 'legacy' })],
  ['is in an exempt namespace', ship({ template }, { name: 'a', namespace: 'kube-system' })],
  ['only names containers', ship({ watch: { containers: [{ name: 'app' }] } })],
  ['only describes them', ship({ properties: { containers: { type: 'array' } } })],
])('an object that %s is not marked', async (_, object) => {
  const { results } = await checked([object], simulator);
  expect(results.filter(({ unjudged }) => unjudged)).toEqual([]);
});
