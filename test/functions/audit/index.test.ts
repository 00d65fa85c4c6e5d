import { expect, test } from 'vitest';
import { loadDeployment } from '../../../infra/config/load.ts';
import { ConfigMap, Ingress } from '../../../shared/index.ts';
import { runJob } from '../../../shared/policy/run-job.ts';
import { configFile } from '../../harness/files.ts';
import { policies } from '../../harness/policies.ts';

const files = {
  ...policies,
  'moody.ts': `import { ConfigMap, defineValidator } from 'gatehouse';
    export default defineValidator({ on: [ConfigMap], validate({ name, deny, warn, skip }) {
      if (name === 'owned') return skip('its owner is judged');
      if (name === 'slow') return new Promise(() => {});
      for (let at = 0; at < 50 && name !== 'fine'; at++) { deny(name, name); warn(name); }
    } });`,
  'any.ts': `import { AnyResource, defineValidator, Secret } from 'gatehouse';
    export default defineValidator({ on: [AnyResource, Secret], validate() {} });`,
};
const frozen = { use: './frozen.ts' };
const any = { use: './any.ts', sendSecrets: false };

function plan(functions, params) {
  const deployment = loadDeployment(
    configFile({ functions: { audit: { params }, ...functions } }, files),
  );
  const [{ bound }] = deployment.functions;
  const access = bound.declaration.access.map(
    ({ resource, verbs }) => `${verbs} ${resource.group}/${resource.plural}`,
  );
  return { bound, access, warnings: deployment.warnings };
}

test('its RBAC is what the policies that are on judge and read', () => {
  const { access } = plan({ frozen, 'unique-ingress-host': { mode: 'off' } });
  expect(access).toEqual(['get /namespaces', 'list /pods', 'get /configmaps']);
});

test('a wildcard grants nothing by itself, and neither does a Secret that is not sent', () => {
  expect(plan({ any })).toMatchObject({
    access: ['get /namespaces'],
    warnings: [expect.stringContaining('list more in its params.resources')],
  });
  expect(plan({ any }, { resources: ['configmaps', '*.example.com'] })).toMatchObject({
    access: ['get /namespaces', 'list /configmaps', 'list example.com/*'],
    warnings: [],
  });
  expect(() => plan({ any }, { resources: ['*'] })).toThrow('must be a plural with its group');
});

test('a pass that cannot list a kind fails, and publishes no totals', async () => {
  const pods = { name: 'pods', kind: 'Pod', namespaced: true, verbs: ['create', 'list'] };
  const answers = { '/apis': { groups: [] }, '/api/v1': { resources: [pods] } };
  const transport = async ({ path }) => ({
    status: answers[path] ? 200 : 403,
    body: JSON.stringify(answers[path] ?? { message: 'forbidden' }),
  });
  const measured = [];
  const pass = runJob(plan({ frozen }).bound, {
    place: { cluster: 'default' },
    transport,
    log() {},
    measure: (counts) => measured.push(counts),
  });
  await expect(pass).rejects.toThrow('could not list pods');
  expect(measured).toEqual([]);
});

/** One pass over a cluster that holds these objects, all of one kind. */
async function passOver(resource, items, functions, params) {
  const { group, plural: name, kind } = resource;
  const base = group ? `/apis/${group}/v1` : '/api/v1';
  const answers = {
    '/apis': { groups: group ? [{ name: group }] : [] },
    [base]: { resources: [{ name, kind, namespaced: true, verbs: ['create', 'list'] }] },
    [`${base}/${name}`]: { items, metadata: {} },
  };
  const pass = { lists: 0, logged: [], measured: [] };
  await runJob(plan(functions, params).bound, {
    place: { cluster: 'default' },
    async transport({ path }) {
      if (path.includes('?')) pass.lists++;
      const answer = answers[path.split('?')[0]];
      return { status: answer ? 200 : 404, body: JSON.stringify(answer ?? {}) };
    },
    log: (_, fields) => pass.logged.push(fields),
    measure: (counts) => pass.measured.push(counts),
  });
  return { ...pass, findings: pass.logged.slice(0, -1), summary: pass.logged.at(-1) };
}

const named = (namespace, name) => ({ metadata: { namespace, name } });
const moody = { use: './moody.ts', timeoutSeconds: 1 };

test('findings are bounded in size and number, and one namespace cannot take them all', async () => {
  const items = [1, 2, 3].map((at) => named('loud', `${at}`.repeat(9000)));
  const limits = { maxFindingsPerNamespace: 2 };
  const { findings, summary } = await passOver(
    ConfigMap,
    [...items, named('quiet', 'a')],
    { moody },
    limits,
  );
  expect(findings.map(({ namespace }) => namespace)).toEqual(['loud', 'loud', 'quiet']);
  expect(findings[0]).toMatchObject({ violationsNotLogged: 30, warningsNotLogged: 30 });
  expect(JSON.stringify(findings[0]).length).toBeLessThan(66_000);
  expect(summary.findingsNotLogged).toBe(1);
});

test('what is passed over or takes too long is a skip, and the totals are published', async () => {
  const items = [named('a', 'owned'), named('a', 'slow'), named('a', 'fine')];
  const { findings, summary, measured } = await passOver(ConfigMap, items, { moody });
  expect(summary.functions.moody).toMatchObject({ skip: 2, pass: 1 });
  expect(findings).toMatchObject([{ name: 'slow', reason: expect.stringContaining('deadline') }]);
  expect(measured).toMatchObject([{ AuditObjects: 3, AuditSkips: 2 }]);
});

test('unique-ingress-host reads the Ingresses once for all of them', async () => {
  const items = Array.from({ length: 40 }, (_, at) => ({
    ...named('web', `app-${at}`),
    spec: { rules: [{ host: `host-${at % 39}.example` }] },
  }));
  const { findings, lists } = await passOver(Ingress, items, { 'unique-ingress-host': {} });
  expect([findings.map(({ name }) => name), lists]).toEqual([['app-0', 'app-39'], 2]);
});
