import { afterAll, beforeAll, expect, test } from 'vitest';
import { toYaml } from '../../infra/yaml/write.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import { kindOf } from '../../shared/kubernetes/resource.ts';
import { describeViolation } from '../../shared/policy/decision.ts';
import { builtInResource } from '../../shared/simulator/kinds.ts';
import { simulatedRequest } from '../../shared/simulator/request.ts';
import { startCluster } from '../harness/cluster.ts';
import { generatedManifests, TYPICAL_FUNCTIONS } from '../harness/manifests.ts';
import { namespace } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const NAMESPACES = [
  namespace('prod', { env: 'prod' }),
  ...['lab', 'sandbox', 'default'].map((name) => namespace(name)),
];
const MANIFESTS = generatedManifests(200);

const FUNCTIONS = {
  ...TYPICAL_FUNCTIONS,
  'registry-mirror': { params: { mirrors: { 'docker.io': 'ghcr.io/acme/hub' } } },
  'pod-security': {
    params: { level: 'restricted' },
    namespaceSelector: { matchLabels: { env: 'prod' } },
    exemptions: [{ reason: 'migration', names: ['legacy-*'] }],
  },
  'pod-naming': { params: { pattern: 'kuku' }, mode: 'warn' },
  'required-labels': {
    params: { labels: { team: '^[a-z]+$' }, kinds: ['Pod', 'Service', 'ConfigMap', 'Namespace'] },
    objectSelector: { matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] },
  },
  defaulted: {
    use: './defaulted.ts',
    matchConditions: [{ name: 'not-web', expression: "!object.metadata.name.startsWith('web')" }],
  },
};

// Each of these rules reads something that the API server fills in.
const DEFAULTED = `import { AnyResource, defineValidator, podOf } from 'gatehouse';
  export default defineValidator({ on: [AnyResource], validate({ object, namespace, deny }) {
    if (object.spec?.replicas < 2) deny('spec.replicas', 'is too few');
    if (object.spec?.type === 'ClusterIP') deny('spec.type', 'is internal');
    if (!namespace) deny('', 'is cluster-wide');
    for (const { container, field } of podOf(object)?.containers ?? []) {
      if (container.imagePullPolicy === 'Always') deny(field, 'always pulls');
    }
  } });`;

describeWith(['kubernetes'], '`check` beside a real API server', () => {
  let cluster;
  let stack;

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply(NAMESPACES);
  });
  afterAll(async () => {
    await stack?.close();
    await cluster?.stop();
  });

  test('every built-in kind has the plural and scope that the server gives it', async () => {
    const groups = await cluster.client.groups();
    const served = (await Promise.all(groups.map((group) => cluster.client.discover(group))))
      .flat()
      .filter(({ verbs }) => verbs.includes('create') && verbs.includes('list'));
    expect(served.length).toBeGreaterThan(50);
    expect(served).toMatchObject(served.map(({ verbs, ...type }) => builtInResource(type) ?? null));
  });

  test('every default that `check` fills in is one that the server fills in', async () => {
    for (const manifest of MANIFESTS) {
      const resource = builtInResource(kindOf(manifest));
      const { object } = simulatedRequest(manifest, { resources: [resource] });
      const created = await callApi(cluster.transport, AbortSignal.timeout(60_000), {
        method: 'POST',
        path: pathOf(resource, { namespace: object.metadata.namespace }),
        query: { dryRun: 'All' },
        body: manifest,
      });
      expect(created).toMatchObject(object);
    }
  });

  test('on 200 manifests, it agrees with kubectl through the gateway on every verdict', async () => {
    const functions = Object.entries(FUNCTIONS).map(([name, entry]) => [
      name,
      { ...entry, timeoutSeconds: 30 },
    ]);
    stack = await serve(
      { functions: Object.fromEntries(functions), exemptNamespaces: ['sandbox'] },
      { cluster, files: { 'defaulted.ts': DEFAULTED } },
    );
    const offline = await gatehouse(['check', '-', '-o', 'json', '--config', stack.file], {
      input: toYaml([...MANIFESTS, ...NAMESPACES]),
    });
    const results = JSON.parse(offline.stdout).results.filter(({ name }) => /-\d+$/.test(name));
    const applied = await cluster.kubectl(['apply', '--dry-run=server', '-o', 'name', '-f', '-'], {
      input: MANIFESTS,
    });

    const denied = new Set(results.filter((r) => r.verdict === 'deny').map(({ name }) => name));
    const admitted = MANIFESTS.map(({ metadata }) => metadata.name).filter((n) => !denied.has(n));
    expect(applied.stdout.match(/(?<=\/).+/g)).toEqual(admitted);
    expect(applied.stderr.match(/denied the request/g)).toHaveLength(denied.size);
    expect(Math.min(admitted.length, denied.size)).toBeGreaterThan(50);

    // kubectl shows one denial for each object. The functions' logs have every policy's verdict.
    const reported = { allow: 'pass', exempt: 'skip' };
    const byCall = (entries) =>
      Object.fromEntries(
        entries.map(({ name, function: policy, verdict, violations = [] }) => [
          `${name} ${policy}`,
          [reported[verdict] ?? verdict, ...violations.map(describeViolation)],
        ]),
      );
    const reviews = () =>
      stack.logs
        .map((line) => JSON.parse(line))
        .filter(({ name }) => /-\d+$/.test(name) && !name.startsWith('marker-'));
    // A policy's own warning is no verdict, so it is not logged. kubectl shows it.
    const onlyWarns = ({ verdict, violations }) => verdict === 'warn' && violations.length === 0;
    const asLogged = results.map((one) => (onlyWarns(one) ? { ...one, verdict: 'pass' } : one));
    await expect.poll(() => byCall(reviews())).toEqual(byCall(asLogged));
    const warned = results.filter(onlyWarns);
    expect(warned.length).toBeGreaterThan(0);
    for (const { warnings, kind, namespace, name } of warned) {
      expect(applied.stderr).toContain(`${warnings[0]} (${kind} ${namespace}/${name})`);
    }
    expect(new Set(results.map(({ verdict }) => verdict)).size).toBe(4);
  }, 240_000);
});
