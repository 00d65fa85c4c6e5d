// Controls that keep a Pod away from its node's network, processes and files.
import type { Container, LifecycleHandler } from 'kubernetes-types/core/v1.js';
import type { PodView } from '../pods/pod-view.ts';
import {
  allScopes,
  containerScope,
  containersBy,
  type Finding,
  isSet,
  podScope,
  SINCE,
  type Standard,
  type Version,
} from './control.ts';

const SAFE_VOLUME_TYPES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

export function* hostNamespaces(pod: PodView) {
  for (const key of ['hostNetwork', 'hostPID', 'hostIPC'] as const) {
    if (pod.spec[key]) yield podScope(pod).found(key, true, 'remove it');
  }
}

export function* hostProcess(pod: PodView) {
  for (const { context, found } of allScopes(pod)) {
    if (!context.windowsOptions?.hostProcess) continue;
    yield found('securityContext.windowsOptions.hostProcess', true, 'remove it');
  }
}

export function* hostPorts(pod: PodView) {
  // On the host's network, the API server makes each port of a Pod a host port.
  const { hostNetwork } = pod.spec;
  for (const entry of pod.containers) {
    for (const [at, { hostPort, containerPort }] of (entry.container.ports ?? []).entries()) {
      const port = hostPort || (hostNetwork && containerPort);
      // A stated port's message must not change when `hostNetwork` goes, or that would look new.
      const remedy = hostPort ? 'use a Service' : 'with hostNetwork, every port is a host port';
      if (port)
        yield containerScope(entry).found(`ports[${at}].hostPort`, port, `remove it: ${remedy}`);
    }
  }
}

export function* hostProbes(pod: PodView, { minor }: Version) {
  if (minor < SINCE.hostProbes) return;
  for (const entry of pod.containers) {
    for (const [path, handler] of Object.entries(handlersOf(entry.container))) {
      yield* (['httpGet', 'tcpSocket'] as const).flatMap((action) => {
        const host = handler?.[action]?.host;
        return host ? containerScope(entry).found(`${path}.${action}.host`, host, 'remove it') : [];
      });
    }
  }
}

function handlersOf(container: Container): Record<string, LifecycleHandler | undefined> {
  const { livenessProbe, readinessProbe, startupProbe, lifecycle } = container;
  return {
    livenessProbe,
    readinessProbe,
    startupProbe,
    'lifecycle.postStart': lifecycle?.postStart,
    'lifecycle.preStop': lifecycle?.preStop,
  };
}

export function* hostPathVolumes(pod: PodView) {
  const usersOf = volumeUsersIn(pod);
  for (const [at, { name, hostPath }] of (pod.spec.volumes ?? []).entries()) {
    if (!hostPath) continue;
    yield {
      field: `${pod.specField}.volumes[${at}].hostPath.path`,
      problem: `is ${JSON.stringify(hostPath.path)} in volume ${JSON.stringify(name)}`,
      value: hostPath.path,
      remedy: 'use an emptyDir or a persistentVolumeClaim',
      containers: usersOf(name),
    };
  }
}

export function* volumeTypes(pod: PodView, { restricted }: Standard): Iterable<Finding> {
  if (!restricted) return;
  const usersOf = volumeUsersIn(pod);
  for (const [at, { name, ...sources }] of (pod.spec.volumes ?? []).entries()) {
    for (const [type, source] of Object.entries(sources)) {
      // A hostPath has its own control at both levels, so that one exemption is enough for it.
      if (!isSet(source) || type === 'hostPath' || SAFE_VOLUME_TYPES.includes(type)) continue;
      yield {
        field: `${pod.specField}.volumes[${at}].${type}`,
        problem: `is the type of volume ${JSON.stringify(name)}`,
        value: source,
        remedy: `use one of ${SAFE_VOLUME_TYPES.join(', ')}`,
        containers: usersOf(name),
      };
    }
  }
}

/** A volume that nothing mounts is the whole Pod's. */
function volumeUsersIn(pod: PodView) {
  const users = containersBy(pod, ({ volumeMounts, volumeDevices }) =>
    [...(volumeMounts ?? []), ...(volumeDevices ?? [])].map(({ name }) => name),
  );
  return (volume: string) => users.get(volume) ?? pod.containers;
}
