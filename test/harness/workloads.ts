import { pod } from './objects.ts';

/** Where each kind keeps what is shaped like a Pod. */
export const TEMPLATE_PATHS = {
  Pod: '',
  Deployment: 'spec.template.',
  ReplicaSet: 'spec.template.',
  StatefulSet: 'spec.template.',
  DaemonSet: 'spec.template.',
  Job: 'spec.template.',
  CronJob: 'spec.jobTemplate.spec.template.',
  ReplicationController: 'spec.template.',
};

/** A valid Pod or workload of any built-in kind, around this pod spec. */
export function workload(kind, podSpec = {}, metadata = {}) {
  const name = metadata.name ?? kind.toLowerCase();
  const labels = { app: name };
  const template = { metadata: { labels }, spec: pod(name, podSpec).spec };
  const job = { template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } };
  const [apiVersion, spec] = {
    Pod: ['v1', template.spec],
    ReplicationController: ['v1', { selector: labels, template }],
    Job: ['batch/v1', job],
    CronJob: ['batch/v1', { schedule: '0 0 1 1 *', jobTemplate: { spec: job } }],
  }[kind] ?? ['apps/v1', { selector: { matchLabels: labels }, template }];
  return { apiVersion, kind, metadata: { name, ...metadata }, spec };
}

/** Metadata of an object that a controller writes. */
export const CONTROLLED = {
  ownerReferences: [
    { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: 'web-uid', controller: true },
  ],
};

/** Metadata of the kubelet's report of a static Pod. */
export const MIRRORED = { annotations: { 'kubernetes.io/config.mirror': 'hash' } };

/** A Pod with one container, `app`, which has these fields. */
export function podWith(container, podSpec = {}) {
  return pod('web', { containers: [{ name: 'app', image: 'app:1', ...container }], ...podSpec });
}

/** The arguments of `update` for a `kubectl debug` that adds this container to the Pod. */
export function debugging(stored, container = {}) {
  const ephemeralContainers = [
    ...(stored.spec.ephemeralContainers ?? []),
    { name: 'debug', image: 'busybox:1', ...container },
  ];
  const object = { ...stored, spec: { ...stored.spec, ephemeralContainers } };
  return [stored, object, { subResource: 'ephemeralcontainers' }];
}

/** The stored object and its update, which also sets an annotation so that a policy is asked. */
export function finalizerRemoval(object) {
  const metadata = { ...object.metadata, deletionTimestamp: '2030-01-01T00:00:00Z' };
  const annotations = { ...metadata.annotations, 'example.com/released': 'true' };
  return [
    { ...object, metadata: { ...metadata, finalizers: ['example.com/hold'] } },
    { ...object, metadata: { ...metadata, annotations, finalizers: [] } },
  ];
}
