// What the OpenAPI schema does not say about the Pod spec. The pools are small and share names with
// the mutators' params, so that clashes are common.
const cpuAndMemory = [
  { memory: '64Mi' },
  { memory: '128Mi', cpu: '100m' },
  { memory: '1Gi' },
  { cpu: '2' },
  { memory: '128Mi', 'hugepages-2Mi': '4Mi' },
];
const labels = [{ team: 'platform' }, { tier: 'web' }];
const SECCOMP = 'seccomp.security.alpha.kubernetes.io';
const VOLUMES = ['logs', 'data', 'scratch'];
const IMAGES = [
  'app:1',
  'acme/app',
  'ghcr.io/acme/app:1',
  'registry-1.docker.io/acme/app:1',
  'auto',
  `acme/${'a'.repeat(240)}`,
];

export const ANNOTATIONS = [
  { [`${SECCOMP}/pod`]: 'unconfined' },
  { [`container.${SECCOMP}/app`]: 'unconfined' },
  { [`container.${SECCOMP}/shipper`]: 'unconfined' },
  { 'container.apparmor.security.beta.kubernetes.io/app': 'unconfined' },
];

/** Volumes that mounts, devices and files can refer to. */
export const USUAL_VOLUMES = [
  { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
  { name: 'scratch', emptyDir: {} },
];

/** Types of which exactly one optional field is set. */
export const UNIONS = ['Volume', 'EnvVarSource', 'VolumeProjection', 'LifecycleHandler'];

/** Fields that the schema calls optional, and that the server nearly always wants. */
export const WANTED = {
  Container: ['image'],
  EphemeralContainer: ['image'],
  Probe: ['exec'],
  ExecAction: ['command'],
  EnvFromSource: ['secretRef'],
  ConfigMapEnvSource: ['name'],
  SecretEnvSource: ['name'],
  ConfigMapKeySelector: ['name'],
  SecretKeySelector: ['name'],
  ConfigMapVolumeSource: ['name'],
  SecretVolumeSource: ['secretName'],
  ConfigMapProjection: ['name'],
  SecretProjection: ['name'],
  LocalObjectReference: ['name'],
  ImageVolumeSource: ['reference'],
  EphemeralVolumeSource: ['volumeClaimTemplate'],
  PersistentVolumeClaimSpec: ['accessModes', 'resources'],
  VolumeResourceRequirements: ['requests'],
  ResourceFieldSelector: ['containerName'],
  ContainerRestartRule: ['exitCodes'],
  PodDNSConfigOption: ['name'],
  NodeSelectorRequirement: ['values'],
  Toleration: ['key'],
  StorageOSVolumeSource: ['volumeName'],
};

/** Fields that are valid only beside others. */
export const BESIDE = {
  'Probe.httpGet': { exec: undefined },
  'Probe.tcpSocket': { exec: undefined },
  'Probe.grpc': { exec: undefined },
  'EnvFromSource.configMapRef': { secretRef: undefined },
  'Container.restartPolicyRules': { restartPolicy: 'Never' },
  'Toleration.tolerationSeconds': { effect: 'NoExecute' },
  'SeccompProfile.localhostProfile': { type: 'Localhost' },
  'AppArmorProfile.localhostProfile': { type: 'Localhost' },
  'VolumeMount.recursiveReadOnly': { readOnly: true },
  'PodAffinityTerm.matchLabelKeys': {
    labelSelector: { matchExpressions: [{ key: 'team', operator: 'Exists' }] },
  },
  'PodAffinityTerm.mismatchLabelKeys': { labelSelector: {} },
  'TopologySpreadConstraint.matchLabelKeys': {
    labelSelector: { matchLabels: { team: 'platform' } },
  },
  'FCVolumeSource.targetWWNs': { lun: 1 },
  'FCVolumeSource.lun': { targetWWNs: ['a'] },
  'FCVolumeSource.fsType': { wwids: ['a'] },
  'FCVolumeSource.readOnly': { wwids: ['a'] },
  'ISCSIVolumeSource.chapAuthDiscovery': { secretRef: { name: 'a' } },
  'ISCSIVolumeSource.chapAuthSession': { secretRef: { name: 'a' } },
  'ScaleIOVolumeSource.gateway': { volumeName: 'a' },
  'DownwardAPIVolumeFile.mode': { fieldRef: { fieldPath: 'metadata.name' } },
  'ClusterTrustBundleProjection.optional': { name: 'a' },
  'ClusterTrustBundleProjection.labelSelector': { signerName: 'example.com/a' },
  'PodCertificateProjection.keyType': { keyPath: 'key' },
};

/** And those that are valid only in a Pod with others. */
export const IN_A_POD_WITH = {
  'Lifecycle.stopSignal': { os: { name: 'linux' } },
  'SecurityContext.procMount': { hostUsers: false },
  'WindowsSecurityContextOptions.hostProcess': { hostNetwork: true },
  'ResourceRequirements.claims': { resourceClaims: [{ name: 'a', resourceClaimName: 'a' }] },
};

/** By `Type.field`, or by the field alone. A list's entry is for the whole list. */
export const VALUES = {
  'Container.name': ['app', 'app', 'app', 'setup', 'web', 'shipper'],
  'EphemeralContainer.name': ['debug'],
  'Container.restartPolicy': ['Always', 'Never'],
  'Volume.name': ['logs', 'other'],
  'VolumeMount.name': VOLUMES,
  'VolumeDevice.name': VOLUMES,
  'FileKeySelector.volumeName': ['scratch'],
  'PodOS.name': ['linux', 'windows'],
  'ContainerResizePolicy.restartPolicy': ['NotRequired', 'RestartContainer'],
  'ContainerRestartRule.action': ['Restart'],
  'ContainerRestartRuleOnExitCodes.operator': ['In'],
  'LabelSelectorRequirement.operator': ['In', 'Exists'],
  'LabelSelectorRequirement.key': ['team', 'tier'],
  'NodeSelectorRequirement.key': ['metadata.name'],
  'NodeSelectorRequirement.operator': ['In'],
  'NodeSelectorRequirement.values': [['node']],
  'ResourceFieldSelector.resource': ['limits.cpu'],
  'ObjectFieldSelector.apiVersion': ['v1'],
  'HTTPGetAction.path': ['/'],
  'HostPathVolumeSource.path': ['/var/log'],
  'NFSVolumeSource.path': ['/'],
  'Sysctl.name': ['net.ipv4.tcp_syncookies'],
  'CSIVolumeSource.driver': ['a.example'],
  'AzureDiskVolumeSource.diskURI': ['https://a.example', '/subscriptions/a'],
  'EmptyDirVolumeSource.medium': ['Memory'],
  'PersistentVolumeClaimTemplate.metadata': [{ labels: labels[0] }],
  'VolumeResourceRequirements.requests': [{ storage: '1Gi' }],
  'VolumeResourceRequirements.limits': [{ storage: '1Gi' }],
  'QuobyteVolumeSource.registry': ['a.example:1'],
  'PodCertificateProjection.keyType': ['ED25519'],
  'FlexVolumeSource.options': [{ a: 'a' }],
  'Capabilities.add': [['NET_ADMIN'], ['SYS_ADMIN'], ['CAP_SYS_ADMIN'], ['ALL']],
  'Capabilities.drop': [['ALL'], ['NET_RAW']],
  image: IMAGES,
  reference: IMAGES,
  requests: cpuAndMemory,
  limits: cpuAndMemory,
  overhead: cpuAndMemory.slice(0, 4),
  nodeSelector: [{ 'kubernetes.io/os': 'windows' }, { 'kubernetes.io/os': 'linux' }],
  matchLabels: labels,
  matchLabelKeys: [['team']],
  mountPath: ['/logs', '/logs/', '/data'],
  devicePath: ['/logs', '/dev/data'],
  containerPort: [80, 9090],
  hostPort: [80, 9090],
  port: [80, 9090],
  runAsUser: [0, 1000],
  runAsUserName: ['ContainerAdministrator', 'ContainerUser'],
  terminationGracePeriodSeconds: [0, 5, 60],
  resourceName: ['cpu', 'memory'],
  fieldPath: ['metadata.name'],
  targetContainerName: ['app'],
  hostIP: ['127.0.0.1'],
  ip: ['127.0.0.1'],
  nameservers: [['127.0.0.1']],
  iqn: ['iqn.2030-01.example.a:a'],
  initiatorName: ['iqn.2030-01.example.a:a'],
  signerName: ['example.com/a'],
  conditionType: ['example.com/a'],
  expirationSeconds: [3600],
  maxExpirationSeconds: [3600],
  certificateChainPath: ['chain'],
  credentialBundlePath: ['bundle'],
  recursiveReadOnly: ['Enabled', 'Disabled'],
  seLinuxChangePolicy: ['Recursive'],
  apiGroup: ['example.com'],
};

/** What the server refuses in a debug container. `Container` has the same fields. */
export const NEVER_VALID = [
  ...'lifecycle livenessProbe ports readinessProbe resizePolicy restartPolicy restartPolicyRules startupProbe'
    .split(' ')
    .map((field) => `EphemeralContainer.${field}`),
  // This needs a feature gate and an API group of its own.
  'TypedObjectReference.namespace',
];
