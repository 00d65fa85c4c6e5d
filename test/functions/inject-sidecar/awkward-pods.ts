import { expect } from 'vitest';
import { podWith } from '../../harness/workloads.ts';

const claim = { name: 'data', persistentVolumeClaim: { claimName: 'data' } };
const device = { name: 'data', devicePath: '/dev/data' };
const mount = { name: 'data', mountPath: '/data' };
const onHost = { securityContext: { windowsOptions: { hostProcess: true } } };
const memory = (requests, limits) => ({
  resources: { requests: requests && { memory: requests }, limits: limits && { memory: limits } },
});
const named = (metadata, object = podWith({})) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});
const ephemeral = {
  volumeClaimTemplate: {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  },
};

/**
 * Valid Pods that a valid sidecar does not simply fit. `has` is the sidecar as it ends up, or `null`
 * if it is left out. `serverNotices: false` marks a clash that the API server would not notice.
 */
export const AWKWARD_PODS = [
  {
    pod: podWith(memory('100Mi'), memory('128Mi')),
    sidecar: memory('64Mi'),
    has: { resources: expect.toSatisfy(({ requests }) => !requests?.memory) },
    says: 'spec.resources.requests.memory: leaves no room for that of sidecar "shipper"',
  },
  {
    pod: podWith(memory('100Mi'), memory(undefined, '1Gi')),
    sidecar: memory(undefined, '64Mi'),
    has: memory('0', '64Mi'),
    says: 'spec.resources.requests.memory',
  },
  {
    pod: podWith(
      {},
      { ...memory('128Mi'), initContainers: [{ name: 'setup', image: 'a:1', ...memory('100Mi') }] },
    ),
    sidecar: memory('64Mi', '64Mi'),
    has: memory('0', '64Mi'),
    says: 'spec.resources.requests.memory',
  },
  {
    pod: podWith({}, memory('128Mi', '128Mi')),
    sidecar: memory('64Mi', '1Gi'),
    has: { resources: { requests: { memory: '64Mi' } } },
    says: 'spec.resources.limits.memory',
    serverNotices: false,
  },
  {
    pod: podWith({}, { restartPolicy: 'Never' }),
    sidecar: { resizePolicy: [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }] },
    has: expect.toSatisfy(({ resizePolicy }) => !resizePolicy),
    says: "the Pod's restartPolicy is Never",
  },
  {
    pod: podWith({}, { terminationGracePeriodSeconds: 5 }),
    sidecar: { lifecycle: { preStop: { sleep: { seconds: 20 } } } },
    has: { lifecycle: { preStop: { sleep: { seconds: 5 } } } },
    says: 'sleeps 5 s in preStop',
  },
  {
    pod: podWith({}, { os: { name: 'windows' } }),
    sidecar: { securityContext: { runAsUser: 1000 } },
    says: 'has runAsUser, which a Windows Pod may not',
  },
  {
    pod: podWith({}, { os: { name: 'linux' } }),
    sidecar: { securityContext: { windowsOptions: { runAsUserName: 'app' } } },
    says: 'has windowsOptions, which a Linux Pod may not',
  },
  {
    pod: podWith({}, { nodeSelector: { 'kubernetes.io/os': 'windows' } }),
    params: { os: 'linux' },
    says: 'it is for windows, and the sidecars for linux',
    serverNotices: false,
  },
  { pod: podWith(onHost, { hostNetwork: true }), says: 'hostProcess, which all must share' },
  { pod: podWith({}), sidecar: onHost, says: 'hostProcess, which all must share' },
  {
    pod: podWith({}),
    sidecar: { securityContext: { procMount: 'Unmasked' } },
    says: 'needs hostUsers: false',
  },
  {
    pod: podWith({}, { hostUsers: false }),
    sidecar: { volumeDevices: [device] },
    params: { volumes: [claim] },
    says: 'which hostUsers: false rules out',
  },
  {
    pod: podWith({}, { volumes: [{ name: 'data', emptyDir: {} }] }),
    sidecar: { volumeDevices: [device] },
    params: { volumes: [claim] },
    says: 'needs a block device',
  },
  {
    pod: podWith({ volumeDevices: [device] }, { volumes: [claim] }),
    sidecar: { volumeMounts: [mount] },
    params: { volumes: [claim] },
    says: "is the Pod's block device",
    serverNotices: false,
  },
  {
    pod: podWith({}, { securityContext: { runAsUser: 0 } }),
    sidecar: { securityContext: { runAsNonRoot: true } },
    says: "would inherit the Pod's runAsUser: 0",
    serverNotices: false,
  },
  {
    pod: podWith({ ports: [{ containerPort: 9090 }] }),
    sidecar: { ports: [{ containerPort: 9090 }] },
    says: 'needs port 9090/TCP, which the Pod uses',
    serverNotices: false,
  },
  {
    pod: podWith({}, { hostNetwork: true }),
    sidecar: { ports: [{ containerPort: 9090, hostPort: 80 }] },
    says: 'which hostNetwork rules out',
    serverNotices: false,
  },
  {
    pod: podWith({}),
    sidecar: { resources: { claims: [{ name: 'gpu' }] } },
    says: 'needs the resource claim "gpu"',
  },
  {
    pod: named({
      annotations: { 'container.seccomp.security.alpha.kubernetes.io/shipper': 'unconfined' },
    }),
    sidecar: { securityContext: { seccompProfile: { type: 'RuntimeDefault' } } },
    says: 'has a seccompProfile, and the Pod the annotation',
  },
  {
    pod: named({ name: 'a'.repeat(250) }),
    params: { volumes: [{ name: 'data', ephemeral }] },
    says: 'its name is too long for the claim',
  },
  { pod: podWith({ name: 'shipper' }), says: 'container "shipper" has a sidecar\'s name' },
  {
    pod: podWith({ volumeDevices: [device] }, { volumes: [claim] }),
    params: { volumes: [claim], volumeMounts: [mount] },
    has: {},
    says: 'gets no /data, since container "app" uses that volume as a device',
  },
  {
    pod: podWith({}),
    params: { volumes: [claim], volumeMounts: [{ ...mount, mountPropagation: 'Bidirectional' }] },
    has: {},
    says: 'is not privileged',
  },
  {
    pod: podWith({}),
    params: { volumes: [claim], volumeMounts: [{ ...mount, subPathExpr: '$(POD_NAME)' }] },
    has: {},
    says: 'lacks the variable POD_NAME',
    serverNotices: false,
  },
].map(({ sidecar, params, has = null, serverNotices = true, ...rest }) => ({
  ...rest,
  has,
  serverNotices,
  params: { containers: [{ name: 'shipper', image: 'shipper:2', ...sidecar }], ...params },
}));
