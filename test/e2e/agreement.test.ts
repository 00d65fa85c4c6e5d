// Generated objects get the same verdicts, messages and edits from everything that judges them.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { auditCluster } from '../../infra/check/audit.ts';
import { checkSources } from '../../infra/check/check.ts';
import { invocationOf } from '../../infra/check/invocation.ts';
import { simulatorOf } from '../../infra/check/simulator.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import { kindOf } from '../../shared/kubernetes/resource.ts';
import { describeViolation } from '../../shared/policy/decision.ts';
import { reviewOf } from '../../shared/review/request-for.ts';
import { builtInResource } from '../../shared/simulator/kinds.ts';
import { startCluster } from '../harness/cluster.ts';
import { folderWith } from '../harness/files.ts';
import { generatedManifests } from '../harness/manifests.ts';
import { namespace, pod } from '../harness/objects.ts';
import { describeWith } from '../harness/parts.ts';
import { gatehouse } from '../harness/processes.ts';
import { serve } from '../harness/webhooks.ts';

const podPolicy = (define, body) => `import { ${define} } from 'gatehouse';
  export default ${define}({ ${body} });`;
const files = {
  // It depends on the defaults that were filled in after the mutator before it.
  'pin.ts': podPolicy(
    'definePodMutator',
    `reinvocationPolicy: 'IfNeeded', mutate({ pod }) {
    for (const { container } of pod.containers) if (container.image === 'proxy') container.image = 'proxy:1';
  }`,
  ),
  'vandal.ts': podPolicy(
    'definePodValidator',
    'validate: ({ pod }) => void pod.spec.containers.shift()',
  ),
  'always.ts': podPolicy(
    'definePodValidator',
    `validate({ pod, deny }) {
    for (const { container, field } of pod.containers) {
      if (container.imagePullPolicy !== 'Always') deny(field, 'pulls ' + container.imagePullPolicy);
    }
  }`,
  ),
  // Its message is the mutated object, without what only a running control plane adds.
  'witness.ts': `import { defineValidator, ConfigMap, Pod, podOf, Service, workloads } from 'gatehouse';
    const GENERATED = /controller-uid|job-name/;
    const sorted = (_, value) => value?.constructor !== Object ? value
      : Object.fromEntries(Object.entries(value).filter(([key]) => !GENERATED.test(key)).sort());
    export default defineValidator({ on: [Pod, ...workloads, ConfigMap, Service], validate({ object, deny }) {
      const { metadata, spec } = podOf(object) ?? {};
      const { containers, initContainers, securityContext, volumes } = spec ?? {};
      const labels = [object.metadata.labels ?? {}, metadata?.labels ?? {}];
      deny('', JSON.stringify([labels, containers, initContainers, securityContext, volumes], sorted));
    } });`,
};
const hardened = { matchLabels: { hardened: 'true' } };
const POLICIES = {
  'default-labels': { params: { labels: { team: 'platform' } } },
  'inject-sidecar': {
    params: { containers: [{ name: 'proxy', image: 'proxy' }] },
    objectSelector: { matchLabels: { team: 'shop' } },
  },
  pin: { use: './pin.ts' },
  'secure-defaults': {},
  'registry-mirror': {
    params: { mirrors: { 'quay.io': 'ghcr.io/acme/quay' } },
    namespaceSelector: hardened,
  },
  vandal: { use: './vandal.ts' },
  'allowed-images': {
    params: { registries: ['ghcr.io/acme', 'docker.io/library/proxy'], forbidLatest: true },
    exemptions: [{ reason: 'old', names: ['legacy-*'] }],
  },
  'pod-security': { params: { level: 'restricted' }, namespaceSelector: hardened },
  'resource-limits': { params: { max: { cpu: 2 }, requireRequests: ['cpu'] }, mode: 'warn' },
  'required-labels': {
    params: { labels: { team: '^[a-z]+$' }, kinds: ['Job', 'Service', 'ConfigMap'] },
  },
  always: { use: './always.ts', objectSelector: { matchLabels: { tier: 'db' } } },
  'pod-naming': {
    params: { pattern: 'kuku' },
    matchConditions: [{ name: 'one', expression: 'size(object.spec.containers) == 1' }],
  },
  witness: { use: './witness.ts', mode: 'audit' },
};

const jobTemplate = {
  metadata: { labels: { team: 'shop' } },
  spec: pod('', { restartPolicy: 'Never' }).spec,
};
const OBJECTS = [
  ...generatedManifests(80, fc.readConfigureGlobal().seed).filter(
    ({ kind }) => !['Namespace', 'ClusterRole', 'Secret'].includes(kind),
  ),
  pod(
    { name: 'kuku-latest', labels: { tier: 'db' } },
    { containers: [{ name: 'app', image: 'nginx:latest' }] },
  ),
  pod({ name: 'kuku-sidecar', labels: { tier: 'db', team: 'shop' } }),
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'kuku-labels' },
    spec: { template: jobTemplate },
  },
].map((object) => ({ ...object, metadata: { namespace: 'default', ...object.metadata } }));
const NAMES = new Set(OBJECTS.map(({ metadata }) => metadata.name));

const REPORTED = { allow: 'pass', audit: 'warn', exempt: 'skip' };

/** By object and policy. A mutator that is called again counts once. */
function tableOf(rows) {
  const entries = rows
    .filter(({ name }) => NAMES.has(name))
    .map(({ name, function: policy, verdict, violations = [] }) => {
      // A policy's own warning is in a report, and not in a review's log line.
      const shown = verdict === 'warn' && violations.length === 0 ? 'pass' : verdict;
      const row = [REPORTED[shown] ?? shown, ...violations.map(describeViolation)];
      return [`${name} ${policy}`, row.join('\n')];
    });
  return Object.fromEntries(entries);
}

async function reportOf(entries) {
  const rows = [];
  for await (const { name, results, message } of entries) {
    expect(message).toBeUndefined();
    rows.push(...results.map((result) => ({ name, ...result })));
  }
  return tableOf(rows);
}

describeWith(['kubernetes'], 'one set of objects', () => {
  let cluster;
  const create = (object, query) => {
    const path = pathOf(builtInResource(kindOf(object)), { namespace: object.metadata.namespace });
    const call = { method: 'POST', path, purpose: 'create', body: object, query };
    return callApi(cluster.transport, AbortSignal.timeout(60_000), call);
  };
  const seen = {};

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply([
      namespace('prod', hardened.matchLabels),
      namespace('lab'),
      namespace('sandbox'),
    ]);
    for (const object of OBJECTS) await create(object);
  });
  afterAll(() => cluster?.stop());

  async function judgeEverywhere(bundle) {
    const entries = Object.entries(POLICIES).map(([name, entry]) => [name, { ...entry, bundle }]);
    const functions = { ...Object.fromEntries(entries), audit: {} };
    const stack = await serve({ functions }, { cluster, files });
    const simulators = [simulatorOf(stack.deployment, stack.deployment.clusters[0])];
    const refusals = {};
    const invoked = new Set();
    let printed;
    try {
      for (const object of OBJECTS) {
        // Admission comes before storage, so "already exists" means that it was admitted.
        const { cause } = await create(object, { dryRun: 'All' }).catch((error) => error);
        if (!/already exists/.test(cause)) refusals[object.metadata.name] = cause;
        for (const name of Object.keys(POLICIES)) {
          const { request, called } = await invocationOf(object, [name], simulators[0], cluster);
          if (called.length > 0) await stack.post(name, JSON.stringify(reviewOf(request)));
          invoked.add(request.uid);
        }
      }
      await stack.runJob('audit');
      const file = `${folderWith({ 'pod.yaml': OBJECTS.at(-2) })}/pod.yaml`;
      const flags = ['--config', stack.file, '--kubeconfig', cluster.kubeconfig];
      printed = await gatehouse([
        'invoke',
        bundle ? `${bundle}-validator` : 'witness',
        file,
        ...flags,
      ]);
    } finally {
      await stack.close();
    }
    const lines = stack.logs.map((line) => JSON.parse(line));
    const reviews = lines.filter(({ event }) => event === 'review');
    const source = { file: 'in.yaml', text: toYaml(OBJECTS), found: false };
    return {
      refusals,
      printed: JSON.parse(printed.stdout).response,
      server: tableOf(reviews.filter(({ uid }) => !invoked.has(uid))),
      invoke: tableOf(reviews.filter(({ uid }) => invoked.has(uid))),
      check: await reportOf(checkSources([source], { simulators, cluster })),
      audit: await reportOf(auditCluster(cluster, { simulators })),
      job: tableOf(
        lines.filter(({ message }) => message === 'finding').map(({ fields }) => fields),
      ),
    };
  }

  test.each([
    ['a function each', undefined],
    ['one bundle', 'all'],
  ])(
    'gets the same from the API server, check, invoke, audit and the job, with %s',
    async (_, bundle) => {
      const { server, check, invoke, audit, job, refusals, printed } =
        await judgeEverywhere(bundle);
      expect(check).toEqual(server);
      expect(audit).toEqual(server);
      expect(invoke).toEqual(server);
      const rows = Object.entries(server);
      // The job logs only objections and warnings.
      const objections = rows.filter(([key, row]) => /^(deny|warn)/.test(row) || key in job);
      expect(job).toEqual(Object.fromEntries(objections));
      const denied = rows
        .filter(([, row]) => row.startsWith('deny'))
        .map(([key]) => key.split(' ')[0]);
      expect(new Set(Object.keys(refusals))).toEqual(new Set(denied));
      expect(server['kuku-sidecar witness']).toContain(
        '"image":"proxy:1","imagePullPolicy":"Always"',
      );
      expect(printed.auditAnnotations.violations).toContain(
        server['kuku-sidecar witness'].split('\n')[1],
      );
      expect([server['kuku-latest always'], server['kuku-labels required-labels']]).toEqual([
        'pass',
        'pass',
      ]);
      expect(new Set(rows.map(([key]) => key.split(' ')[1]))).toEqual(
        new Set(Object.keys(POLICIES)),
      );
      seen.first ??= server;
      expect(server).toEqual(seen.first);
    },
    300_000,
  );
});
