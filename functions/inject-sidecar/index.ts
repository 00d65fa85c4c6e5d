import type { Container, Volume } from 'kubernetes-types/core/v1.js';
import { defineMutator, isMirrorPod, Pod, type PodView, podOf } from '../../shared/index.ts';
import { fitToPod } from './fit.ts';
import { addMounts } from './mounts.ts';
import { obstacleTo } from './obstacles.ts';
import { sidecarParams } from './params.ts';

// Templates are left alone, so that each new Pod gets the sidecar that is configured by then.
export default defineMutator({
  description: 'Adds native sidecars, with their volumes, to each new Pod.',
  on: [Pod],
  reinvocationPolicy: 'IfNeeded',
  params: sidecarParams,
  bounded: true,
  namesObjectInWarnings: true,
  mutate({ object, params, warn, skip }) {
    const pod = podOf(object);
    if (!pod) return skip('it has no pod spec');
    if (isMirrorPod(object)) return skip('it only mirrors a static Pod');
    const { spec } = pod;
    const sidecars = missingSidecars(pod, params.containers as Container[], warn);
    const volumes = missingFrom(spec.volumes, params.volumes as Volume[]);
    const obstacle = obstacleTo(pod, { sidecars, volumes, os: params.os });
    // Sidecars and their mounts may depend on each other, so it is all of them or none.
    if (obstacle) return warn(`the Pod gets no sidecar, since ${obstacle}`);
    fitToPod(sidecars, spec, warn);
    if (sidecars.length > 0) spec.initContainers = [...sidecars, ...(spec.initContainers ?? [])];
    if (volumes.length > 0) spec.volumes = [...(spec.volumes ?? []), ...volumes];
    const own = pod.containers.filter(
      ({ list, container }) =>
        list === 'containers' && !params.containers.some(({ name }) => name === container.name),
    );
    addMounts(own, params.volumeMounts, warn);
  },
});

function missingSidecars(pod: PodView, wanted: Container[], warn: (message: string) => void) {
  return wanted.flatMap((sidecar) => {
    const namesake = pod.containers.find(({ container }) => container.name === sidecar.name);
    if (!namesake) return { ...sidecar, restartPolicy: 'Always' };
    // A native sidecar of that name is taken for an earlier injection.
    if (namesake.list !== 'initContainers' || namesake.container.restartPolicy !== 'Always') {
      warn(
        `${namesake.field}.name: ${namesake.label} has a sidecar's name, so that one is left out`,
      );
    }
    return [];
  });
}

function missingFrom(present: Volume[] | undefined, wanted: Volume[]): Volume[] {
  return wanted.filter(({ name }) => !present?.some((each) => each.name === name));
}
