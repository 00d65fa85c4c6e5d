import { afterAll, beforeAll, expect, test } from 'vitest';
import { toYaml } from '../../../infra/yaml/write.ts';
import {
  applied,
  boundPolicy,
  configMap,
  rule,
  WIDGETS,
} from '../../harness/admission-policies.ts';
import { startCluster } from '../../harness/cluster.ts';
import { deployment, namespace, pod } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { serve } from '../../harness/webhooks.ts';

const RBAC = 'rbac.authorization.k8s.io';
const onDeployments = { resourceRules: [rule('apps:deployments')] };

const POLICIES = [
  ...boundPolicy(
    'replica-limit',
    {
      matchConstraints: onDeployments,
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      validations: [
        {
          expression:
            "object.spec.replicas <= int(params.data.most) || authorizer.requestResource.check('overfill').allowed()",
          messageExpression:
            "'a ' + namespaceObject.metadata.labels.stage + ' namespace allows ' + params.data.most",
          reason: 'Forbidden',
        },
      ],
    },
    { paramRef: { name: 'limits', parameterNotFoundAction: 'Deny' } },
  ),
  // The folder lacks the definition of this kind of params.
  ...boundPolicy(
    'size-label',
    {
      matchConstraints: onDeployments,
      paramKind: { apiVersion: 'example.com/v1', kind: 'Widget' },
      mutations: [
        applied("Object{metadata: Object.metadata{labels: {'size': string(params.spec.size)}}}"),
      ],
    },
    { paramRef: { selector: {}, namespace: 'shop', parameterNotFoundAction: 'Allow' } },
  ),
  ...boundPolicy('keep', {
    matchConstraints: {
      resourceRules: [
        rule('configmaps', { operations: ['DELETE'], resourceNames: ['limits'] }),
        rule('pods/exec', { operations: ['*'] }),
      ],
    },
    validations: [
      { expression: 'object != null', messageExpression: "oldObject.metadata.name + ' must stay'" },
      { expression: "object == null || object.command[0] != 'sh'", message: 'no shells' },
    ],
  }),
];

const RULES = {
  'no-node-ports': {
    use: 'rule',
    params: {
      kinds: ['Service'],
      validations: [
        {
          expression: "object.spec.type != 'NodePort'",
          field: 'spec.type',
          message: 'is NodePort',
        },
      ],
    },
  },
  'small-widgets': {
    use: 'rule',
    params: {
      kinds: ['example.com/v1/Widget'],
      validations: [
        { expression: 'object.spec.size < 9', field: 'spec.size', message: 'is too large' },
      ],
    },
  },
  'own-pids': {
    use: 'rule',
    params: {
      kinds: ['Pod'],
      workloads: true,
      mutations: [
        applied(
          "Object{metadata: Object.metadata{annotations: {'stage': namespaceObject.metadata.labels.stage}}}",
        ),
      ],
      validations: [
        {
          expression: '!object.spec.?hostPID.orValue(false)',
          field: 'spec.hostPID',
          message: 'is true',
        },
      ],
    },
  },
};

function grant(user, verbs) {
  const metadata = { name: user };
  const type = { apiVersion: `${RBAC}/v1`, metadata };
  return [
    {
      ...type,
      kind: 'ClusterRole',
      rules: [{ apiGroups: ['apps'], resources: ['deployments'], verbs }],
    },
    {
      ...type,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: user },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
    },
  ];
}

const widget = (size) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: `size-${size}`, namespace: 'shop' },
  spec: { size },
});

describeWith(['kubernetes'], 'CEL through kubectl and the built artifacts', () => {
  let cluster;
  let stack;
  const tryOut = (input, user, inside = 'shop') =>
    cluster.kubectl(['create', '--dry-run=server', '-ojson', '-n', inside, '-f-'], { input, user });
  const web = (replicas, podSpec) => {
    const { spec, ...rest } = deployment('web', podSpec);
    return { ...rest, spec: { ...spec, replicas } };
  };

  beforeAll(async () => {
    cluster = await startCluster({ users: { dev: [], lead: [] } });
    await cluster.apply([
      WIDGETS,
      ...['shop', 'bare'].map((name) => namespace(name, { stage: 'trial' })),
      configMap({ name: 'limits', namespace: 'shop' }, { most: '2' }),
      pod({ name: 'running', namespace: 'shop' }),
      ...grant('dev', ['create']),
      ...grant('lead', ['create', 'overfill']),
    ]);
    await cluster.kubectl(['wait', '--for=condition=Established', 'crd', WIDGETS.metadata.name]);
    await cluster.apply(widget(4));
    stack = await serve(
      { functions: { existing: { use: './policies' }, ...RULES } },
      { cluster, files: { 'policies/all.yaml': toYaml(POLICIES) } },
    );
  });
  afterAll(async () => {
    await stack?.close();
    await cluster?.stop();
  });

  test('params, the namespace and the authorizer are read live, under the generated RBAC', async () => {
    expect((await tryOut(web(3), 'dev')).stderr).toContain(
      'existing/replica-limit: a trial namespace allows 2',
    );
    expect((await tryOut(web(3), 'lead')).code).toBe(0);
    await cluster.apply(configMap({ name: 'limits', namespace: 'shop' }, { most: '3' }));
    expect((await tryOut(web(3), 'dev')).code).toBe(0);
    expect((await tryOut(web(1), 'dev', 'bare')).stderr).toContain('no params found');
  });

  test('a mutating policy and a rule edit one Deployment', async () => {
    const { metadata, spec } = JSON.parse((await tryOut(web(1))).stdout);
    expect(metadata.labels).toEqual({ size: '4' });
    expect(spec.template.metadata).toEqual({
      labels: { app: 'web' },
      annotations: { stage: 'trial' },
    });
  });

  test('a deletion and an exec are judged', async () => {
    const said = async (...args) => (await cluster.kubectl(['-n', 'shop', ...args])).stderr;
    expect(await said('delete', 'configmap', 'limits')).toContain('limits must stay');
    expect(await said('exec', 'running', '--', 'sh')).toContain('no shells');
    expect(await said('exec', 'running', '--', 'ls')).toContain('does not have a host assigned');
  });

  test('rules deny built-in kinds, custom kinds and templates', async () => {
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec };
    expect((await tryOut(service)).stderr).toContain(
      'webhook "no-node-ports.platform.gatehouse.dev" denied the request: spec.type: is NodePort',
    );
    expect((await tryOut(widget(9))).stderr).toContain('spec.size: is too large');
    expect((await tryOut(widget(8))).code).toBe(0);
    expect((await tryOut(web(1, { hostPID: true }))).stderr).toContain(
      'spec.template.spec.hostPID: is true',
    );
  });
});
