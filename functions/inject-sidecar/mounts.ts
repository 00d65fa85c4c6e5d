import { posix } from 'node:path';
import type { Container, VolumeMount } from 'kubernetes-types/core/v1.js';
import type { PodContainer } from '../../shared/index.ts';

/** Gives the Pod's own containers each mount that they lack and can take. */
export function addMounts(
  containers: PodContainer[],
  mounts: VolumeMount[],
  warn: (message: string) => void,
): void {
  for (const { container, field, label } of containers) {
    const own = container.volumeMounts ?? [];
    const added = mounts.filter((mount) => {
      if (own.some(({ name }) => name === mount.name)) return false;
      const obstacle = obstacleTo(mount, container);
      if (obstacle) {
        warn(`${field}.volumeMounts: gets no ${mount.mountPath}, since ${label} ${obstacle}`);
      }
      return !obstacle;
    });
    if (added.length > 0) container.volumeMounts = [...own, ...added];
  }
}

function obstacleTo(mount: VolumeMount, container: Container): string | undefined {
  const { volumeMounts, volumeDevices, securityContext, env, envFrom } = container;
  const paths = [
    ...(volumeMounts ?? []).map(({ mountPath }) => mountPath),
    ...(volumeDevices ?? []).map(({ devicePath }) => devicePath),
  ];
  const wanted = resolved(mount.mountPath);
  if (paths.some((path) => resolved(path) === wanted)) return 'has another volume there';
  if (volumeDevices?.some(({ name }) => name === mount.name)) return 'uses that volume as a device';
  if (mount.mountPropagation === 'Bidirectional' && !securityContext?.privileged) {
    return 'is not privileged, which Bidirectional propagation needs';
  }
  // The kubelet does not start a container that lacks one. What `envFrom` brings cannot be seen.
  const variables = envFrom?.length ? [] : (mount.subPathExpr?.match(/(?<=\$\()\w+(?=\))/g) ?? []);
  const unset = variables.find((variable) => !env?.some(({ name }) => name === variable));
  return unset && `lacks the variable ${unset}, which subPathExpr needs`;
}

function resolved(path: string): string {
  return posix.resolve('/', String(path));
}
