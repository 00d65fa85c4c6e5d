import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import podSecurity from '../../../functions/pod-security/index.ts';
import secureDefaults from '../../../functions/secure-defaults/index.ts';
import { Namespace, Pod } from '../../../shared/index.ts';
import { CONTROLS } from '../../../shared/pod-security/controls.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { startCluster } from '../../harness/cluster.ts';
import { namespace, pod } from '../../harness/objects.ts';
import { describeWith } from '../../harness/parts.ts';
import { dryRun } from './dry-run.ts';
import {
  CAPABILITIES,
  debugContainers,
  pods,
  SELINUX_TYPES,
  SYSCTLS,
  VOLUMES,
} from './generated-pods.ts';

const LEVELS = ['baseline', 'restricted'];
/** Each side of every change to the standard. */
const VERSIONS = [0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34].map(
  (minor) => `v1.${minor}`,
);

/** How the API server words the failure of each control. */
const REASONS = {
  hostNamespaces: /host namespaces \(/,
  hostProcess: /hostProcess \(/,
  hostPorts: /hostPort \(/,
  hostProbes: /probe or lifecycle host \(/,
  hostPathVolumes: /hostPath volumes \(|restricted volume types? [^)]*"hostPath"/,
  privileged: /privileged \(/,
  capabilities: /(non-default|unrestricted) capabilities \(/,
  appArmor: /forbidden AppArmor profiles? \(/,
  seLinux: /seLinuxOptions \(/,
  procMount: /procMount \(/,
  seccomp: /seccompProfile \(/,
  sysctls: /forbidden sysctls \(/,
  volumeTypes: /restricted volume types? "(?!hostPath"\))/,
  privilegeEscalation: /allowPrivilegeEscalation != false \(/,
  runAsNonRoot: /runAsNonRoot != true \(/,
  runAsUser: /runAsUser=0 \(/,
};

const namespaceFor = ({ level, version }) => `${level}-${version.replace('.', '-')}`;
const enforcing = ({ level, version }) => ({
  'pod-security.kubernetes.io/enforce': level,
  'pod-security.kubernetes.io/enforce-version': version,
});
const standardsAt = (versions) =>
  versions.flatMap((version) => LEVELS.map((level) => ({ level, version })));

/** Expects the same verdict for the same controls, and returns those that failed. */
function expectAgreement(theirs, ours, subject) {
  const { message = '' } = theirs.object;
  const about = `${JSON.stringify(subject)}\n${message}`;
  expect([200, 201, 403], about).toContain(theirs.status);
  const failed = Object.keys(REASONS).filter((control) => REASONS[control].test(message));
  const named = ours.messages.map((text) => /: (\w+)\)$/.exec(text)[1]);
  expect([...new Set(named)], about).toEqual(failed);
  expect(ours.allowed, about).toBe(theirs.status !== 403);
  return failed;
}

describeWith(['kubernetes'], "pod-security, beside the API server's Pod Security admission", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster({ flags: ['--feature-gates=ImageVolume=true'] });
    for (const standard of standardsAt([...VERSIONS, 'latest'])) {
      await cluster.client.create(
        Namespace,
        namespace(namespaceFor(standard), enforcing(standard)),
      );
    }
  });
  afterAll(() => cluster?.stop());

  function compare(object, versions) {
    return Promise.all(
      standardsAt(versions).map(async (params) => {
        const theirs = await dryRun(cluster, object, { namespace: namespaceFor(params) });
        const ours = await testPolicy(podSecurity, { params }).create(object);
        return expectAgreement(theirs, ours, { params, object });
      }),
    );
  }

  test('2,000 pods fail the same controls, at both levels, at latest and an older version', async () => {
    const verdicts = [];
    for (const [at, object] of fc.sample(pods, 2000).entries()) {
      verdicts.push(...(await compare(object, ['latest', VERSIONS[at % VERSIONS.length]])));
    }
    expect(Object.keys(REASONS)).toEqual(Object.keys(CONTROLS));
    for (const control of Object.keys(CONTROLS)) {
      const failures = verdicts.filter((failed) => failed.includes(control)).length;
      expect(failures, control).toBeGreaterThan(50);
      expect(verdicts.length - failures, control).toBeGreaterThan(50);
    }
    const restricted = verdicts.filter((_, at) => at % 2 === 1);
    expect(restricted.filter((failed) => failed.length === 0).length).toBeGreaterThan(400);
  }, 300_000);

  test('each setting that a version changed is judged alike on both sides of the change', async () => {
    const app = { name: 'app', image: 'app:1' };
    const specs = [
      {},
      { os: { name: 'windows' } },
      { hostUsers: false, securityContext: { runAsUser: 0 } },
      { securityContext: { seccompProfile: { type: 'Unconfined' } } },
      { containers: [{ ...app, startupProbe: { tcpSocket: { port: 80, host: 'a.example' } } }] },
      ...SELINUX_TYPES.map((type) => ({ securityContext: { seLinuxOptions: { type } } })),
      ...SYSCTLS.map((name) => ({ securityContext: { sysctls: [{ name, value: '1' }] } })),
    ];
    for (const spec of specs) await compare(pod('edge', spec), VERSIONS);
    const annotations = { 'seccomp.security.alpha.kubernetes.io/pod': 'unconfined' };
    await compare(pod({ name: 'edge', annotations }), VERSIONS);
    for (const name of CAPABILITIES) {
      const containers = [
        { ...app, securityContext: { capabilities: { add: [name], drop: ['ALL'] } } },
      ];
      await compare(pod('edge', { containers }), ['v1.21', 'v1.22']);
    }
    for (const source of VOLUMES) {
      await compare(pod('edge', { volumes: [{ name: 'a', ...source }] }), ['v1.0', 'latest']);
    }
  });

  test('200 debug containers fail the same controls', async () => {
    const compliant = (await testPolicy(secureDefaults).create(pod('debugged'))).object;
    const verdicts = [];
    for (const params of standardsAt(['latest'])) {
      const where = { namespace: namespaceFor(params), subresource: 'ephemeralcontainers' };
      const metadata = { name: 'debugged', namespace: where.namespace };
      const stored = await cluster.client.create(Pod, { ...compliant, metadata });
      for (const debug of fc.sample(debugContainers, 200)) {
        const object = { ...stored, spec: { ...stored.spec, ephemeralContainers: [debug] } };
        const ours = await testPolicy(podSecurity, { params }).update(stored, object, {
          subResource: where.subresource,
        });
        verdicts.push(expectAgreement(await dryRun(cluster, object, where), ours, debug));
      }
    }
    expect(new Set(verdicts.flat()).size).toBeGreaterThan(6);
  });

  test('secure-defaults leaves 300 pods valid', async () => {
    for (const object of fc.sample(pods, 300)) {
      const bare = structuredClone(object);
      for (const { securityContext } of [bare.spec, ...bare.spec.containers]) {
        for (const key of ['runAsNonRoot', 'seccompProfile', 'allowPrivilegeEscalation']) {
          delete securityContext?.[key];
        }
      }
      const result = await testPolicy(secureDefaults).create(bare);
      expect(result.patch.filter(({ op }) => op !== 'add')).toEqual([]);
      const { status, object: answer } = await dryRun(cluster, result.object);
      expect(status, answer.message).toBe(201);
    }
  });
});
