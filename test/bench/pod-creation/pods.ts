import { namespace, pod } from '../../harness/objects.ts';

/** The starter config mutates, and asks for the restricted level, only where a namespace opts in. */
export const NAMESPACES = [
  namespace('ordinary'),
  namespace('hardened', { 'example.com/hardened': 'true' }),
  namespace('logging'),
];

const resources = { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } };

/** A web server with a sidecar, which passes every check. `app`, `spec` and `metadata` alter it. */
export function webPod({ app, spec, metadata } = {}) {
  const labels = { 'app.kubernetes.io/name': 'web', 'app.kubernetes.io/part-of': 'shop' };
  const containers = [
    {
      name: 'app',
      image: 'ghcr.io/acme/web:1.4.2',
      ports: [{ name: 'http', containerPort: 8080 }],
      env: ['REGION', 'LOG_LEVEL', 'DATABASE', 'CACHE'].map((name) => ({ name, value: 'some' })),
      readinessProbe: { httpGet: { path: '/ready', port: 'http' } },
      volumeMounts: [{ name: 'settings', mountPath: '/etc/web' }],
      resources,
      ...app,
    },
    { name: 'proxy', image: 'ghcr.io/acme/proxy:2.0.1', resources },
  ];
  const volumes = [{ name: 'settings', configMap: { name: 'web' } }];
  return pod({ generateName: 'web-', labels, ...metadata }, { containers, volumes, ...spec });
}

const withContext = (securityContext, spec) => webPod({ app: { securityContext }, spec });
const withImage = (image) => webPod({ app: { image } });
const withResources = (more) => webPod({ app: { resources: { ...resources, ...more } } });
const withVolume = (source) => webPod({ spec: { volumes: [{ name: 'settings', ...source }] } });
const hostPath = { path: '/var/log' };

const REFUSED_EVERYWHERE = {
  'the host network': webPod({ spec: { hostNetwork: true } }),
  'the host processes': webPod({ spec: { hostPID: true } }),
  'a host port': webPod({ app: { ports: [{ name: 'http', containerPort: 80, hostPort: 80 }] } }),
  'a probe of a host': webPod({ app: { livenessProbe: { tcpSocket: { host: 'db', port: 1 } } } }),
  'a hostPath': withVolume({ hostPath }),
  privilege: withContext({ privileged: true }),
  SYS_ADMIN: withContext({ capabilities: { add: ['SYS_ADMIN'] } }),
  'no AppArmor': withContext({ appArmorProfile: { type: 'Unconfined' } }),
  'no seccomp': withContext({ seccompProfile: { type: 'Unconfined' } }),
  'an SELinux type': withContext({ seLinuxOptions: { type: 'spc_t' } }),
  'an SELinux user': withContext({ seLinuxOptions: { user: 'system_u' } }),
  'an unmasked /proc': withContext({ procMount: 'Unmasked' }, { hostUsers: false }),
  'a sysctl': webPod({
    spec: { securityContext: { sysctls: [{ name: 'kernel.msgmax', value: '1' }] } },
  }),
  'another registry': withImage('nginx:1.29'),
  'a neighbour of our registry': withImage('ghcr.io/acme-old/web:1'),
  'the tag latest': withImage('ghcr.io/acme/web:latest'),
  'no tag': withImage('ghcr.io/acme/web'),
  'a foreign init container': webPod({
    spec: { initContainers: [{ name: 'first', image: 'busybox:1.37', resources }] },
  }),
  'too much CPU': withResources({ requests: { cpu: '8100m', memory: '128Mi' } }),
  'too much memory': withResources({ limits: { memory: '33Gi' } }),
  'no CPU request': withResources({ requests: { memory: '128Mi' } }),
  'no memory limit': withResources({ limits: {} }),
  'no name label': webPod({ metadata: { labels: {} } }),
};

const REFUSED_IF_HARDENED = {
  root: withContext({ runAsUser: 0 }),
  'leave to be root': withContext({ runAsNonRoot: false }),
  escalation: withContext({ allowPrivilegeEscalation: true }),
  CHOWN: withContext({ capabilities: { add: ['CHOWN'] } }),
  'an NFS volume': withVolume({ nfs: { server: 'files', path: '/' } }),
};

const ADMITTED = {
  'nothing wrong': webPod(),
  'the most that is allowed': withResources({ limits: { cpu: '8', memory: '32Gi' } }),
  'a digest': withImage(`ghcr.io/acme/web@sha256:${'0'.repeat(64)}`),
  'settings of its own': withContext({ runAsUser: 7, capabilities: { add: ['NET_BIND_SERVICE'] } }),
  'an init container': webPod({
    spec: { initContainers: [{ name: 'first', image: 'registry.k8s.io/pause:3.10', resources }] },
  }),
};

const collector = webPod({
  spec: {
    containers: [{ name: 'logs', image: 'cr.fluentbit.io/fluent/fluent-bit:4.0', resources }],
    volumes: [{ name: 'logs', hostPath }],
  },
});

const casesOf = (pods, admittedIn) =>
  Object.entries(pods).flatMap(([what, object]) =>
    ['ordinary', 'hardened'].map((where) => ({
      what,
      where,
      object,
      admitted: admittedIn.includes(where),
    })),
  );

/** What both contestants must make of each Pod. */
export const CASES = [
  ...casesOf(REFUSED_EVERYWHERE, []),
  ...casesOf(REFUSED_IF_HARDENED, ['ordinary']),
  ...casesOf(ADMITTED, ['ordinary', 'hardened']),
  { what: 'the log collector', where: 'logging', object: collector, admitted: true },
  { what: 'the log collector', where: 'ordinary', object: collector, admitted: false },
];

/** The security contexts that `webPod()` is stored with: its own, then those of its containers. */
export function contextsOfWebPod({ isMutated }) {
  if (!isMutated) return [{}, undefined, undefined];
  const container = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  return [{ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } }, container, container];
}
