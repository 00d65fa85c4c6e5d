import fc from 'fast-check';

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const mostly = (usual, ...rare) => fc.constantFrom(...Array(rare.length * 4).fill(usual), ...rare);

const container = fc.record({
  image: mostly('ghcr.io/acme/app:1.2', 'nginx:1.29', 'ghcr.io/acme/app', 'quay.io/other/app:2'),
  imagePullPolicy: mostly(undefined, 'Always', 'Never'),
  securityContext: mostly(undefined, null, { privileged: true }, { runAsUser: 0 }),
  ports: maybe([], [{ containerPort: 8080 }]),
  readinessProbe: maybe({ tcpSocket: { port: 8080 } }),
  resources: mostly({ limits: { cpu: 1, memory: '1Gi' } }, undefined, { limits: { cpu: 4 } }),
});

const choices = fc.record({
  kind: fc.constantFrom(
    ...['Pod', 'Pod', 'Pod', 'Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'],
    ...['Service', 'ConfigMap', 'Secret', 'Namespace', 'ClusterRole'],
  ),
  prefix: mostly('kuku', 'web', 'legacy'),
  namespace: mostly('prod', 'lab', undefined, 'kube-system', 'sandbox'),
  labels: mostly({ team: 'shop' }, undefined, { team: 'Shop' }, { team: 'shop', tier: 'db' }),
  containers: fc.array(container, { minLength: 1, maxLength: 2 }),
  hostPID: mostly(undefined, true),
  replicas: maybe(1, 3),
});

function manifestOf({ kind, prefix, namespace, labels, containers, hostPID, replicas }, index) {
  const name = `${prefix}-${index}`;
  const spec = { hostPID, containers: containers.map((each, at) => ({ name: `c${at}`, ...each })) };
  const selector = { matchLabels: { app: name } };
  const template = { metadata: { labels: { app: name, ...labels } }, spec };
  const job = { template: { ...template, spec: { ...spec, restartPolicy: 'Never' } } };
  const [apiVersion, body] = {
    Pod: ['v1', { spec }],
    Deployment: ['apps/v1', { spec: { replicas, selector, template } }],
    StatefulSet: ['apps/v1', { spec: { replicas, selector, template } }],
    DaemonSet: ['apps/v1', { spec: { selector, template } }],
    Job: ['batch/v1', { spec: job }],
    CronJob: ['batch/v1', { spec: { schedule: '@daily', jobTemplate: { spec: job } } }],
    Service: ['v1', { spec: { type: replicas && 'NodePort', ports: [{ port: 80 }] } }],
    ConfigMap: ['v1', { data: { key: 'value' } }],
    Secret: ['v1', { stringData: { key: 'some-value' } }],
    Namespace: ['v1', {}],
    ClusterRole: ['rbac.authorization.k8s.io/v1', { rules: [] }],
  }[kind];
  return { apiVersion, kind, metadata: { name, namespace, labels }, ...body };
}

/** Valid objects of many kinds, each with a name of its own. They are the same on every run. */
export function generatedManifests(count, seed = 5) {
  const samples = fc.sample(choices, { numRuns: count, seed, unbiased: true });
  return JSON.parse(JSON.stringify(samples.map(manifestOf)));
}

/** Five built-ins that need no cluster: two mutators and three validators. */
export const TYPICAL_FUNCTIONS = {
  'default-labels': { params: { labels: { team: 'platform' } } },
  'secure-defaults': {},
  'pod-security': { params: { level: 'restricted' } },
  'allowed-images': { params: { registries: ['ghcr.io/acme'], forbidLatest: true } },
  'resource-limits': { params: { max: { cpu: 2 }, requireRequests: ['cpu'] } },
};
