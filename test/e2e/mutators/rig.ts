import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { Namespace, Pod, workloads } from '../../../shared/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { namespace } from '../../harness/objects.ts';
import { serve } from '../../harness/webhooks.ts';

/** Every gate of 1.34 that holds back a field of the Pod spec. */
const GATES = [
  'ClusterTrustBundle ClusterTrustBundleProjection ContainerRestartRules ContainerStopSignals',
  'EnvFiles HostnameOverride ImageVolume PodCertificateRequest',
].flatMap((names) => names.split(' '));

export const ROLLOUT = {
  apiVersion: 'example.com/v1',
  kind: 'Rollout',
  plural: 'rollouts',
  template: 'spec.template',
};
const ROLLOUT_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'rollouts.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Rollout', plural: 'rollouts' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        },
      },
    ],
  },
};
const RESOURCES = [Pod, ...workloads, ROLLOUT];

const logs = { name: 'logs', mountPath: '/logs' };
const shipper = { name: 'shipper', image: 'acme/shipper:2', volumeMounts: [logs] };
const MODEST = { ...shipper, resources: { requests: { memory: '64Mi' } } };
const DEMANDING = {
  ...shipper,
  resources: { requests: { cpu: '100m' }, limits: { cpu: 1, memory: '128Mi' } },
  ports: [{ name: 'http', containerPort: 9090, hostPort: 9090 }],
  resizePolicy: [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }],
  lifecycle: { preStop: { sleep: { seconds: 20 } } },
  securityContext: { runAsUser: 0, seccompProfile: { type: 'RuntimeDefault' } },
};

const mutators = (sidecar) => [
  ['default-labels', { labels: { team: 'platform' } }],
  ['secure-defaults', {}],
  ['registry-mirror', { mirrors: { 'docker.io': 'mirror.example/hub' } }],
  [
    'inject-sidecar',
    { containers: [sidecar], volumes: [{ name: 'logs', emptyDir: {} }], volumeMounts: [logs] },
  ],
];

const FILES = {
  // Stands for another team's webhook, which runs after the built-ins.
  'late.ts': `
    import { defineMutator, Pod } from 'gatehouse';
    export default defineMutator({
      on: [Pod],
      mutate({ object: { metadata, spec } }) {
        const { late } = metadata.labels;
        const app = spec.containers[0];
        if (late === 'root') spec.containers.push({ name: 'setup', image: 'a:1', securityContext: { runAsUser: 0 } });
        if (late === 'privileged') app.securityContext = { ...app.securityContext, privileged: true };
        if (late === 'image' && app.image === 'auto') app.image = 'istio/proxyv2:1';
      },
    });`,
  'own.ts': `
    import { definePodMutator } from 'gatehouse';
    export default definePodMutator({
      mutate({ pod }) {
        pod.metadata.labels = { team: 'platform', ...pod.metadata.labels };
        if (pod.spec.os?.name === 'windows') return;
        for (const { container } of pod.containers) {
          container.securityContext ??= {};
          container.securityContext.readOnlyRootFilesystem ??= true;
          container.readinessProbe ??= { httpGet: { port: 80 } };
        }
      },
    });`,
};

function config() {
  const only = (name) => ({
    timeoutSeconds: 30,
    namespaceSelector: { matchLabels: { [`${name}.example`]: 'on' } },
  });
  const entries = (name, list, more) =>
    list.map(([use, params]) => [`${name}-${use}`, { use, params, ...only(name), ...more }]);
  const registries = ['mirror.example/hub/istio'];
  return {
    workloadKinds: [ROLLOUT],
    functions: {
      ...Object.fromEntries([
        ...entries('bundled', mutators(DEMANDING).reverse(), { bundle: 'pods' }),
        ...entries('apart', mutators(MODEST)),
        ...entries('reading', [
          ['default-labels', { labels: { team: 'platform' }, readOwners: true }],
        ]),
        ...entries('judged', [['allowed-images', { registries }]]),
      ]),
      own: { use: './own.ts', ...only('own') },
      late: {
        use: './late.ts',
        ...only('apart'),
        objectSelector: { matchExpressions: [{ key: 'late', operator: 'Exists' }] },
      },
    },
  };
}

/**
 * A cluster with its workload controllers and one node. Each namespace has the policies of its name,
 * `plain` has none, and `judged` has those of `apart` too.
 */
export function useMutators() {
  const rig = { send, podsOf, settled, turnOn };
  let [stack, agent] = [];

  beforeAll(async () => {
    const cluster = await startCluster({
      controllers: 'deployment,replicaset,replicationcontroller,statefulset,daemonset,job',
      flags: [
        `--feature-gates=${GATES.map((gate) => `${gate}=true`)}`,
        // These would refuse a made-up class, and so hide its fields from the mutators.
        '--disable-admission-plugins=Priority,RuntimeClass,TaintNodesByCondition',
      ],
    });
    rig.cluster = cluster;
    agent = new Agent({ ca: cluster.ca, keepAlive: true });
    await cluster.apply([
      ROLLOUT_CRD,
      { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' } },
      ...['plain', 'apart', 'bundled', 'own', 'judged', 'older', 'oldest'].map((name) =>
        namespace(name, { [`${name}.example`]: 'on' }),
      ),
    ]);
    await turnOn('apart', 'judged');
    stack = await serve(config(), { cluster, files: FILES });
  });
  afterAll(async () => {
    agent?.destroy();
    await stack?.close();
    await rig.cluster?.stop();
  });

  function turnOn(policies, name) {
    const labels = { [`${policies}.example`]: 'on' };
    return rig.cluster.client.patch(Namespace, { name }, { metadata: { labels } });
  }

  /** `{ accepted, object, warnings }`, with a Status as `object` if it is refused. */
  function send(object, where, { method = 'POST', below = '', dryRun = true } = {}) {
    const { apiVersion, kind, metadata } = object;
    const { plural } = RESOURCES.find((each) => each.kind === kind);
    const root = apiVersion === 'v1' ? 'api' : 'apis';
    const name = method === 'POST' ? '' : `/${metadata.name}${below}`;
    const query = dryRun ? '?dryRun=All' : '';
    const url = `${rig.cluster.server}/${root}/${apiVersion}/namespaces/${where}/${plural}${name}${query}`;
    const headers = { authorization: 'Bearer token-admin', 'content-type': 'application/json' };
    return new Promise((resolve, reject) => {
      request(url, { method, headers, agent }, async (response) =>
        resolve({
          accepted: response.statusCode < 300,
          warnings: (response.headersDistinct.warning ?? []).map((line) =>
            line.replaceAll('\\"', '"'),
          ),
          object: JSON.parse(await text(response)),
        }),
      )
        .on('error', reject)
        .end(method === 'DELETE' ? undefined : JSON.stringify(object));
    });
  }

  function podsOf(name, where) {
    return rig.cluster.client.list(Pod, { namespace: where, labelSelector: `app=${name}` });
  }

  /**
   * Waits until the controller counts its Pods, which it does only for those that it selects. One
   * that it had let go would still be there, so the Pods must be no more than that.
   */
  async function settled({ kind, metadata: { name } }, where, wanted = 1) {
    const resource = RESOURCES.find((each) => each.kind === kind);
    async function look() {
      const { status } = await rig.cluster.client.get(resource, { name, namespace: where });
      const count = status.replicas ?? status.active ?? status.currentNumberScheduled;
      expect(count, `${kind} ${name}: ${JSON.stringify(status)}`).toBe(wanted);
      expect(status.collisionCount ?? 0).toBe(0);
    }
    await vi.waitFor(look, { timeout: 60_000, interval: 100 });
    const pods = await podsOf(name, where);
    expect(pods.map(({ metadata }) => metadata.ownerReferences?.length)).toEqual(
      Array(wanted).fill(1),
    );
    return pods;
  }

  return rig;
}

/** The workload, with a selector that also asks this of the label `team`. */
export function selecting(object, requirement) {
  const { metadata, spec, kind } = object;
  const matchExpressions = [{ key: 'team', ...requirement }];
  const selector = { matchLabels: { app: metadata.name }, matchExpressions };
  return {
    ...object,
    spec: { ...spec, selector, ...(kind === 'Job' && { manualSelector: true }) },
  };
}
