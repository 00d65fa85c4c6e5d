import { expect, test } from 'vitest';
import podSecurity from '../../../functions/pod-security/index.ts';
import { CONTROLS } from '../../../shared/pod-security/controls.ts';
import { testPolicy } from '../../../shared/testing/index.ts';
import { podWith } from '../../harness/workloads.ts';

const APP = 'spec.containers[0]';
const CONTEXT = `${APP}.securityContext`;

/** A Pod that meets `restricted`, but for these changes. */
function restrictedBut({ context, container, podContext, spec }) {
  const own = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] }, ...context };
  const shared = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' }, ...podContext };
  return podWith({ securityContext: own, ...container }, { securityContext: shared, ...spec });
}
const messagesAt = async (level, object, version) =>
  (await testPolicy(podSecurity, { params: { level, version } }).create(object)).messages;

const BASELINE = {
  hostNamespaces: [{ spec: { hostPID: true } }, 'spec.hostPID: is true; remove it'],
  hostProcess: [
    { podContext: { windowsOptions: { hostProcess: true } } },
    'spec.securityContext.windowsOptions.hostProcess: is true; remove it',
  ],
  hostPorts: [
    { container: { ports: [{ containerPort: 80, hostPort: 8080 }] } },
    `${APP}.ports[0].hostPort: is 8080 in container "app"; remove it: use a Service`,
  ],
  hostProbes: [
    { container: { lifecycle: { preStop: { httpGet: { host: 'a.example' } } } } },
    `${APP}.lifecycle.preStop.httpGet.host: is "a.example" in container "app"; remove it`,
  ],
  hostPathVolumes: [
    { spec: { volumes: [{ name: 'root', hostPath: { path: '/' } }] } },
    'spec.volumes[0].hostPath.path: is "/" in volume "root"; use an emptyDir or a persistentVolumeClaim',
  ],
  privileged: [
    { context: { privileged: true } },
    `${CONTEXT}.privileged: is true in container "app"; remove it`,
  ],
  appArmor: [
    { context: { appArmorProfile: { type: 'Unconfined' } } },
    `${CONTEXT}.appArmorProfile.type: is "Unconfined" in container "app"; set it to RuntimeDefault or Localhost`,
  ],
  seLinux: [
    { podContext: { seLinuxOptions: { user: 'system_u' } } },
    'spec.securityContext.seLinuxOptions.user: is "system_u"; remove it',
  ],
  procMount: [
    { context: { procMount: 'Unmasked' } },
    `${CONTEXT}.procMount: is "Unmasked" in container "app"; remove it`,
  ],
  sysctls: [
    { podContext: { sysctls: [{ name: 'constructor' }] } },
    'spec.securityContext.sysctls[0].name: is "constructor"; remove it: it is not a safe sysctl',
  ],
};
const RESTRICTED = {
  capabilities: [
    { context: { capabilities: { drop: ['NET_RAW'] } } },
    `${CONTEXT}.capabilities.drop: is ["NET_RAW"] in container "app"; set it to ["ALL"]`,
  ],
  seccomp: [
    { podContext: { seccompProfile: null } },
    `${CONTEXT}.seccompProfile.type: is not set in container "app"; set it to RuntimeDefault or Localhost, here or for the Pod`,
  ],
  volumeTypes: [
    { spec: { volumes: [{ name: 'shared', nfs: {} }] } },
    'spec.volumes[0].nfs: is the type of volume "shared"; use one of configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret',
  ],
  privilegeEscalation: [
    { context: { allowPrivilegeEscalation: true } },
    `${CONTEXT}.allowPrivilegeEscalation: is true in container "app"; set it to false`,
  ],
  runAsNonRoot: [
    { context: { runAsNonRoot: false } },
    `${CONTEXT}.runAsNonRoot: is false in container "app"; set it to true`,
  ],
  runAsUser: [
    { podContext: { runAsUser: 0 } },
    'spec.securityContext.runAsUser: is 0; choose another user',
  ],
};

test.each(Object.keys(CONTROLS))('%s names the field, the value and the remedy', async (name) => {
  const [changes, message] = BASELINE[name] ?? RESTRICTED[name];
  const object = restrictedBut(changes);
  expect(await messagesAt('restricted', object)).toEqual([`${message} (restricted: ${name})`]);
  expect(await messagesAt('baseline', object)).toEqual(
    name in BASELINE ? [`${message} (baseline: ${name})`] : [],
  );
});

test("on the host's network, a template's ports are the host ports that its Pod would have", async () => {
  const container = { ports: [{ containerPort: 80 }] };
  const object = restrictedBut({ container, spec: { hostNetwork: true } });
  expect((await messagesAt('baseline', object))[1]).toContain('every port is a host port');
});

test.each([
  ['restricted', { podContext: { runAsUser: 0, runAsNonRoot: false } }, 'v1.34', 'v1.35'],
  ['baseline', { context: { procMount: 'Unmasked' } }, 'v1.34', 'v1.35'],
  [
    'baseline',
    { podContext: { sysctls: [{ name: 'net.ipv4.tcp_notsent_lowat' }] } },
    'v1.36',
    'v1.37',
  ],
])('%s refuses %j in a user namespace until %s', async (level, changes, before, since) => {
  const object = restrictedBut({ ...changes, spec: { hostUsers: false } });
  expect(await messagesAt(level, object, before)).not.toEqual([]);
  expect(await messagesAt(level, object, 'latest')).not.toEqual([]);
  expect(await messagesAt(level, object, since)).toEqual([]);
});

test('restricted never allows an unmasked /proc', async () => {
  const object = restrictedBut({ context: { procMount: 'Unmasked' }, spec: { hostUsers: false } });
  expect(await messagesAt('restricted', object, 'v1.37')).toHaveLength(1);
});
