import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Service } from '../../../shared/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { folderWith } from '../../harness/files.ts';
import { deployment, namespace } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { gatehouse } from '../../harness/processes.ts';
import { serve } from '../../harness/webhooks.ts';

/** Each puts one violation into a pod spec. They are applied in any order, so that items move. */
const FAULTS = {
  hostPID: (spec) => Object.assign(spec, { hostPID: true }),
  hostNetwork: (spec) => Object.assign(spec, { hostNetwork: true }),
  sysAdmin: (_, app) => app.securityContext.capabilities.add.push('SYS_ADMIN'),
  netAdmin: (_, app) => app.securityContext.capabilities.add.push('NET_ADMIN'),
  sysTime: (_, app) => app.securityContext.capabilities.add.push('SYS_TIME'),
  port80: (_, app) => app.ports.push({ containerPort: 80, hostPort: 80 }),
  port81: (_, app) => app.ports.push({ containerPort: 81, hostPort: 81 }),
  privileged: (_, app) => Object.assign(app.securityContext, { privileged: true }),
  memory: (_, app) => Object.assign(app.resources, { limits: { memory: '9Gi' } }),
  sysctl: (spec) => spec.securityContext.sysctls.push({ name: 'kernel.msgmax', value: '1' }),
  root: (spec) => spec.volumes.push({ name: 'root', hostPath: { path: '/' } }),
  logs: (spec) => spec.volumes.unshift({ name: 'logs', hostPath: { path: '/var/log' } }),
  stranger: (spec) => spec.containers.unshift({ name: 'stranger', image: 'evil.example/a:1' }),
  helper: (spec) =>
    spec.containers.unshift({
      name: 'helper',
      image: 'ghcr.io/acme/a:1',
      securityContext: { privileged: true },
    }),
};

/** The three ways in which an object can be out of a policy's reach, by its own labels. */
const IN_REACH = { selected: 'yes', conditioned: 'yes' };
const OUT_OF_REACH = [{ conditioned: 'yes' }, { selected: 'yes' }, { ...IN_REACH, excused: 'yes' }];
const reach = {
  bundle: 'pods',
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'generated' } },
  objectSelector: { matchLabels: { selected: 'yes' } },
  matchConditions: [{ name: 'test', expression: "'conditioned' in object.metadata.labels" }],
  exemptions: [{ reason: 'By label', labels: { excused: 'yes' } }],
};

function faulty(name, faults, labels) {
  const securityContext = { capabilities: { add: ['CHOWN'] } };
  const app = { name: 'app', image: 'ghcr.io/acme/a:1', securityContext, ports: [], resources: {} };
  const spec = { containers: [app], volumes: [], securityContext: { sysctls: [] } };
  for (const fault of faults) FAULTS[fault](spec, app);
  return { ...deployment(name, spec), metadata: { name, namespace: 'generated', labels } };
}

const files = {
  'no-node-ports.ts': `
    import { defineValidator, Service } from 'gatehouse';
    export default defineValidator({
      on: [Service],
      validate: ({ object, deny }) => object.spec.type === 'NodePort' && deny('spec.type', 'is NodePort'),
    });`,
};
const config = {
  functions: {
    generated: { use: 'pod-security', ...reach },
    'allowed-images': { ...reach, params: { registries: ['ghcr.io/acme'] } },
    'resource-limits': { ...reach, params: { max: { memory: '1Gi' } } },
    'pod-security': {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
      exemptions: [{ reason: 'By name', names: ['agent', 'shipper*'] }],
    },
    public: { use: './no-node-ports.ts', objectSelector: { matchLabels: { exposure: 'public' } } },
  },
};

describeWith(['kubernetes'], 'ratcheting', () => {
  let cluster, stack;
  const create = (input) => cluster.kubectl(['create', '-f', '-'], { input });

  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.apply([namespace('generated'), deployment('old', { hostPID: true })]);
    stack = await serve(config, { cluster, files });
  });
  afterAll(() => Promise.all([stack?.close()]).finally(() => cluster?.stop()));

  /** The API server's own requests are never sent, so under its name a test stores what predates a rule. */
  async function write(method, path, object, user = 'admin') {
    const headers = {
      'content-type': 'application/json',
      'impersonate-user': user,
      'impersonate-group': 'system:masters',
    };
    const call = { method, path: `/apis/apps/v1/namespaces/generated/deployments${path}`, headers };
    const { status, body } = await cluster.transport(
      { ...call, body: JSON.stringify(object) },
      AbortSignal.timeout(60_000),
    );
    return status < 300 ? 'allowed' : JSON.parse(body).message;
  }

  test('no repair is denied, and every violation that is added or comes into reach is', async () => {
    const faults = fc.shuffledSubarray(Object.keys(FAULTS), { minLength: 2, maxLength: 9 });
    let made = 0;
    const property = fc.asyncProperty(
      faults,
      fc.infiniteStream(fc.boolean()),
      fc.constantFrom(...OUT_OF_REACH),
      async ([added, ...old], keeps, hidden) => {
        const kept = old.filter(() => keeps.next().value);
        const store = async (labels) => {
          const name = `workload-${made++}`;
          expect(await write('POST', '', faulty(name, old, labels), 'system:apiserver')).toBe(
            'allowed',
          );
          return (now) => write('PUT', `/${name}?dryRun=All`, faulty(name, now, IN_REACH));
        };
        const denied = expect.stringContaining('denied the request');
        const [update, reveal] = [await store(IN_REACH), await store(hidden)];
        expect(await update(kept)).toBe('allowed');
        expect(await update([added, ...kept])).toEqual(denied);
        expect(await update([...old, added])).toEqual(denied);
        expect(await reveal(kept)).toEqual(kept.length > 0 ? denied : 'allowed');
      },
    );
    await fc.assert(property, { numRuns: 120 });
  });

  test.each([
    [['sysAdmin', 'netAdmin'], ['netAdmin']],
    [['hostNetwork', 'port80'], ['port80']],
  ])('of %j, %j may stay', async (old, kept) => {
    const name = old.join('-').toLowerCase();
    await write('POST', '', faulty(name, old, IN_REACH), 'system:apiserver');
    expect(await write('PUT', `/${name}`, faulty(name, kept, IN_REACH))).toBe('allowed');
  });

  test('a Service that is given the label which a policy selects is judged as new', async () => {
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    await cluster.client.create(Service, { metadata: { name: 'web', namespace: 'default' }, spec });
    const { stderr } = await cluster.kubectl(['label', 'service', 'web', 'exposure=public']);
    expect(stderr).toContain('denied the request: spec.type: is NodePort');
  });

  const FORECAST = 'pod-security will refuse the new Pods of this Deployment';

  test.each([['rollout restart deployment/old'], ['set image deployment/old app=nginx:1.30']])(
    '`kubectl %s` is told that the Pods will be refused',
    async (command) => {
      expect(await cluster.kubectl(command.split(' '))).toMatchObject({
        code: 0,
        stderr: expect.stringContaining(`Warning: ${FORECAST}`),
      });
    },
  );

  test('so is a workload whose exemption does not reach its Pods, and `check` says so too', async () => {
    const [agent, shipper] = ['agent', 'shipper'].map((name) =>
      deployment(name, { hostPID: true }),
    );
    expect(await create(agent)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(FORECAST),
    });
    expect(await create(shipper)).toMatchObject({ code: 0, stderr: '' });
    const dir = folderWith({ 'agent.yaml': agent, 'shipper.yaml': shipper });
    const { stdout } = await gatehouse(['check', dir, '--config', stack.file]);
    expect(stdout.split(FORECAST)).toHaveLength(2);
  });
});
