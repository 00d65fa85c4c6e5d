import { copyJson, isRecord } from '../json/values.ts';
import { parseImage } from '../kubernetes/image.ts';
import { NAME_LABEL } from '../kubernetes/names.ts';
import { type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import { templateOf } from '../pods/pod-view.ts';
import { builtInResource } from './kinds.ts';

type Fields = Record<string, unknown>;

const STRING_MAPS = ['labels', 'annotations', 'data', 'stringData', 'matchLabels', 'nodeSelector'];
const QUANTITY_MAPS = ['limits', 'requests'];

/** Kinds with fields that the API server keeps as they are written. */
const HOLDS_ANY_JSON =
  /^(CustomResourceDefinition|ControllerRevision|DeviceClass|ResourceClaim.*)$/;

const ROOT_DEFAULTS: Record<string, Fields> = {
  // Unlike other lists, this one is written even when there is none.
  Role: { rules: null },
  ClusterRole: { rules: null },
  StorageClass: { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
};

const SPEC_DEFAULTS: Record<string, Fields> = {
  Deployment: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: {} },
  ReplicaSet: { replicas: 1 },
  ReplicationController: { replicas: 1 },
  StatefulSet: { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady' },
  DaemonSet: { revisionHistoryLimit: 10 },
  Job: { parallelism: 1, completionMode: 'NonIndexed', suspend: false },
  CronJob: {
    concurrencyPolicy: 'Allow',
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  },
  Service: { type: 'ClusterIP', sessionAffinity: 'None' },
  PersistentVolumeClaim: { volumeMode: 'Filesystem' },
  Pod: { enableServiceLinks: true },
};

/**
 * A copy of the object as an API server passes it to a webhook: decoded, and with the defaults that
 * policies tend to read. The manifest is unchecked, so any field may be of any type.
 */
export function withServerDefaults(written: KubernetesObject): KubernetesObject {
  const object: KubernetesObject & Fields = copyJson({ ...written });
  // Only its schema says what a null means in a custom resource.
  const isBuiltIn = builtInResource(kindOf(object)) !== undefined;
  decode(isBuiltIn && !HOLDS_ANY_JSON.test(object.kind) ? object : object.metadata);
  if (!isBuiltIn) return object;
  const { kind, metadata } = object;
  for (const spec of recordsIn(object.spec)) defaultSpec(spec, kind);
  for (const spec of recordsIn(templateOf(object)?.template.spec)) defaultPod(spec, kind === 'Pod');
  if (kind === 'Job' || kind === 'ReplicationController') inheritTemplateLabels(object);
  if (kind === 'Secret') defaultSecret(object);
  fill(object, ROOT_DEFAULTS[kind] ?? {});
  fill(templateOf(object)?.template, { metadata: {} });
  if (kind === 'Namespace' && metadata.name) {
    metadata.labels = { ...metadata.labels, [NAME_LABEL]: metadata.name };
  }
  return object;
}

/** Go's types have no null and write no empty list, and a quantity comes back as text. */
function decode(value: unknown): void {
  for (const fields of recordsIn(value)) {
    for (const [key, member] of Object.entries(fields)) {
      if (member === null || (Array.isArray(member) && member.length === 0)) delete fields[key];
      else if (typeof member === 'object') decodeMember(key, member);
    }
  }
}

function decodeMember(key: string, member: unknown) {
  if (isRecord(member) && STRING_MAPS.includes(key)) mapValues(member, (text) => text ?? '');
  else if (isRecord(member) && QUANTITY_MAPS.includes(key)) {
    mapValues(member, (amount) => String(amount ?? 0));
  } else decode(member);
}

function defaultSpec(spec: Fields, kind: string) {
  if (kind === 'Job' && spec.parallelism === undefined) fill(spec, { completions: 1 });
  if (kind === 'Job' && spec.backoffLimitPerIndex === undefined) fill(spec, { backoffLimit: 6 });
  fill(spec, SPEC_DEFAULTS[kind] ?? {});
  if (kind === 'Deployment') fill(spec.strategy, { type: 'RollingUpdate' });
  if (kind !== 'Service') return;
  for (const port of recordsIn(spec.ports)) fill(port, { protocol: 'TCP', targetPort: port.port });
}

function inheritTemplateLabels(object: KubernetesObject & Fields) {
  const labels = templateOf(object)?.template.metadata?.labels;
  if (!isRecord(labels)) return;
  if (Object.keys(object.metadata.labels ?? {}).length === 0)
    object.metadata.labels = { ...labels };
  if (object.kind === 'ReplicationController') fill(object.spec, { selector: labels });
}

function defaultPod(spec: Fields, isPod: boolean) {
  fill(spec, {
    restartPolicy: 'Always',
    dnsPolicy: 'ClusterFirst',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    securityContext: {},
    serviceAccountName: spec.serviceAccount,
  });
  for (const volume of recordsIn(spec.volumes)) {
    if (Object.keys(volume).every((key) => key === 'name')) volume.emptyDir = {};
  }
  for (const container of [spec.initContainers, spec.containers].flatMap(recordsIn)) {
    defaultContainer(container);
    // A template gets these only when a Pod is made from it.
    if (isPod) defaultRunningContainer(container, spec.hostNetwork === true);
  }
}

function defaultContainer(container: Fields) {
  const image = parseImage(String(container.image));
  const isLatest = image && (image.tag ?? (image.digest ? '' : 'latest')) === 'latest';
  fill(container, {
    imagePullPolicy: isLatest ? 'Always' : 'IfNotPresent',
    resources: {},
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  });
  fill(container.ports, { protocol: 'TCP' });
  for (const port of recordsIn(container.ports)) if (port.hostPort === 0) delete port.hostPort;
  fill([container.livenessProbe, container.readinessProbe, container.startupProbe], {
    timeoutSeconds: 1,
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
  });
}

function defaultRunningContainer({ resources, ports }: Fields, hostNetwork: boolean) {
  if (isRecord(resources) && isRecord(resources.limits)) {
    fill(resources, { requests: {} });
    fill(resources.requests, resources.limits);
  }
  if (!hostNetwork) return;
  for (const port of recordsIn(ports)) port.hostPort ||= port.containerPort;
}

function defaultSecret(secret: Fields) {
  fill(secret, { type: 'Opaque' });
  if (!isRecord(secret.stringData)) return;
  mapValues(secret.stringData, (text) => Buffer.from(String(text)).toString('base64'));
  secret.data = { ...recordsIn(secret.data)[0], ...secret.stringData };
  delete secret.stringData;
}

/** The value, or the items of a list, as far as they are maps. */
function recordsIn(value: unknown): Fields[] {
  // Not `flat`, which is slow, and a bundle's mutator comes here for each field of each review.
  return (Array.isArray(value) ? value : [value]).filter(isRecord);
}

function fill(target: unknown, defaults: Fields) {
  for (const fields of recordsIn(target)) {
    for (const [key, value] of Object.entries(defaults)) {
      if (value !== undefined && (fields[key] ?? '') === '') fields[key] = copyJson(value);
    }
  }
}

function mapValues(fields: Fields, change: (value: unknown) => unknown) {
  for (const key of Object.keys(fields)) fields[key] = change(fields[key]);
}
