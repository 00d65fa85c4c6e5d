import { GCProfiler, getHeapStatistics } from 'node:v8';
import { expect, test } from 'vitest';
import allowedImages from '../../functions/allowed-images/index.ts';
import defaultLabels from '../../functions/default-labels/index.ts';
import injectSidecar from '../../functions/inject-sidecar/index.ts';
import podNaming from '../../functions/pod-naming/index.ts';
import podSecurity from '../../functions/pod-security/index.ts';
import registryMirror from '../../functions/registry-mirror/index.ts';
import resourceLimits from '../../functions/resource-limits/index.ts';
import secureDefaults from '../../functions/secure-defaults/index.ts';
import { testPolicy } from '../../shared/testing/index.ts';
import { pod } from '../harness/objects.ts';
import { workload } from '../harness/workloads.ts';
import { median, rounded } from './statistics.ts';

const SAMPLES = 5;
const MOST_GROWTH = 12;

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const containers = (count, more = () => {}) =>
  many(count, (at) => ({ name: `c${at}`, image: `acme/agent:${at}`, ...more(at) }));
const hostPaths = (count) => many(count, (at) => ({ name: `v${at}`, hostPath: { path: '/' } }));
const mounting = (at) => ({ volumeMounts: [{ name: `v${at}`, mountPath: '/node' }] });
const tester = (policy, params, more) =>
  testPolicy(policy, {
    params,
    timeoutSeconds: 30,
    skipChecks: ['secondPass', 'unknownFields', 'immutableFields'],
    ...more,
  });
const exempting = { exemptions: [{ reason: 'an agent', images: ['docker.io/acme'] }] };

function creating(policy, params, object) {
  const ready = tester(policy, params);
  return () => ready.create(object);
}

/** With a deadline of 500 ms. */
function naming(pattern, name) {
  const ready = tester(podNaming, { pattern }, { timeoutSeconds: 1, allowFailure: true });
  return () => ready.create(pod(name));
}

/** Each has the smaller size, the verdict to expect, and a request of a size. */
const CASES = {
  'pod-security, an image exemption: containers and hostPaths': [
    100,
    'allow',
    (size) =>
      creating(
        podSecurity,
        exempting,
        pod('web', { containers: containers(size), volumes: hostPaths(size) }),
      ),
  ],
  'pod-security: containers that each mount a hostPath': [
    100,
    'deny',
    (size) =>
      creating(
        podSecurity,
        {},
        pod('web', { containers: containers(size, mounting), volumes: hostPaths(size) }),
      ),
  ],
  'pod-security: containers with AppArmor annotations': [
    100,
    'deny',
    (size) => {
      const keys = many(size, (at) => [
        `container.apparmor.security.beta.kubernetes.io/c${at}`,
        'unconfined',
      ]);
      return creating(
        podSecurity,
        {},
        pod({ annotations: Object.fromEntries(keys) }, { containers: containers(size) }),
      );
    },
  ],
  'pod-security: new images in a Pod with hostPaths': [
    100,
    'deny',
    (size) => {
      const [stored, updated] = [undefined, (at) => at >= size / 2 && { image: 'other:1' }].map(
        (more) => pod('web', { containers: containers(size, more), volumes: hostPaths(size) }),
      );
      const ready = tester(podSecurity);
      return () => ready.update(stored, updated);
    },
  ],
  'pod-naming: characters of a name, under a pattern that runs into the deadline': [
    60,
    'timeout',
    (size) => naming(`^${'a?'.repeat(40)}${'a'.repeat(40)}$`, `${'a'.repeat(size)}-`),
  ],
  'pod-naming: characters of a name, under the worst bounded pattern': [
    25,
    'deny',
    (size) => naming(`${'a?'.repeat(6)}aaaaaa[^a]`, 'a'.repeat(size)),
  ],
  'allowed-images, a wildcard: containers': [
    100,
    'deny',
    (size) =>
      creating(
        allowedImages,
        { registries: ['*.acme.example'] },
        pod('web', { containers: containers(size) }),
      ),
  ],
  'resource-limits: containers': [
    100,
    'deny',
    (size) =>
      creating(
        resourceLimits,
        { max: { cpu: 1 }, requireLimits: ['cpu'] },
        pod('web', { containers: containers(size) }),
      ),
  ],
  'registry-mirror: containers': [
    100,
    'allow',
    (size) =>
      creating(
        registryMirror,
        { mirrors: { 'docker.io': 'mirror.example' } },
        pod('web', { containers: containers(size) }),
      ),
  ],
  'inject-sidecar: containers': [
    100,
    'allow',
    (size) => {
      const params = {
        containers: [{ name: 'shipper', image: 'a:1', resources: { requests: { cpu: 1 } } }],
        volumes: [{ name: 'logs' }],
        volumeMounts: [{ name: 'logs', mountPath: '/logs' }],
      };
      const spec = { containers: containers(size, mounting), resources: { limits: { cpu: 2 } } };
      return creating(injectSidecar, params, pod('web', spec));
    },
  ],
  'secure-defaults: containers of an updated template': [
    100,
    'allow',
    (size) => {
      const [stored, updated] = [false, true].map((privileged) =>
        workload('Deployment', {
          containers: containers(size, () => ({
            securityContext: { privileged, allowPrivilegeEscalation: false },
          })),
        }),
      );
      const ready = tester(secureDefaults);
      return () => ready.update(stored, updated);
    },
  ],
  'default-labels: requirements of a selector': [
    100,
    'allow',
    (size) => {
      const object = workload('ReplicaSet');
      object.spec.selector.matchExpressions = many(size, (at) => ({
        key: `k${at}`,
        operator: 'DoesNotExist',
      }));
      return creating(defaultLabels, { labels: { k0: 'a' } }, object);
    },
  ],
};

/** Of one request: the process's CPU, and all that it allocates, which bounds what it holds. */
async function sample(request, times) {
  const profiler = new GCProfiler();
  profiler.start();
  const [heap, cpu] = [getHeapStatistics().used_heap_size, process.cpuUsage()];
  for (let run = 0; run < times; run++) await request();
  const { user, system } = process.cpuUsage(cpu);
  const grown = getHeapStatistics().used_heap_size - heap;
  const freed = profiler
    .stop()
    .statistics.reduce(
      (sum, { beforeGC, afterGC }) =>
        sum + beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize,
      0,
    );
  return { ms: (user + system) / 1000 / times, kB: (grown + freed) / 1000 / times };
}

test.each(Object.entries(CASES))('%s', async (name, [size, verdict, prepare]) => {
  const [small, large] = [prepare(size), prepare(10 * size)];
  for (const request of [small, large]) expect((await request()).verdict).toBe(verdict);
  // The small request is repeated more, so that both samples see as many collections.
  const [smallRuns, largeRuns] = verdict === 'timeout' ? [1, 1] : [20, 2];
  const pairs = [];
  for (let at = 0; at < SAMPLES; at++)
    pairs.push([await sample(small, smallRuns), await sample(large, largeRuns)]);
  const figures = ['ms', 'kB'].map((unit) => {
    const [before, after] = [0, 1].map((side) => median(pairs.map((pair) => pair[side][unit])));
    expect.soft(after / before, unit).toBeLessThanOrEqual(MOST_GROWTH);
    return `${rounded(before)} → ${rounded(after)} ${unit} (×${rounded(after / before)})`;
  });
  console.log(`${name}, ${size} → ${10 * size}: ${figures.join(', ')}`);
});
