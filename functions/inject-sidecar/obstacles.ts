// What would have the API server refuse a Pod with the sidecars, or keep it from starting.
import type { Container, ContainerPort, Volume } from 'kubernetes-types/core/v1.js';
import type { PodView } from '../../shared/index.ts';

interface Additions {
  readonly sidecars: Container[];
  readonly volumes: Volume[];
  readonly os?: string;
}

type Check = (sidecar: Container, pod: PodView) => string | undefined;

const LINUX_ONLY = [
  'allowPrivilegeEscalation',
  'appArmorProfile',
  'capabilities',
  'privileged',
  'procMount',
  'readOnlyRootFilesystem',
  'runAsGroup',
  'runAsUser',
  'seLinuxOptions',
  'seccompProfile',
] as const;
const LONGEST_CLAIM_NAME = 253;

const CHECKS: Check[] = [system, hostProcess, users, ports, devices, claims, seccomp];

/** Why the Pod cannot take the additions, if it cannot. */
export function obstacleTo(pod: PodView, { sidecars, volumes, os }: Additions): string | undefined {
  const actual = systemOf(pod);
  if (os && actual && actual !== os) return `it is for ${actual}, and the sidecars for ${os}`;
  for (const sidecar of sidecars) {
    const obstacle = CHECKS.map((check) => check(sidecar, pod)).find(Boolean);
    if (obstacle) return `sidecar ${JSON.stringify(sidecar.name)} ${obstacle}`;
  }
  const claimed = volumes.find(
    ({ name, ephemeral }) =>
      ephemeral && `${pod.metadata.name}-${name}`.length > LONGEST_CLAIM_NAME,
  );
  return claimed && `its name is too long for the claim of volume ${JSON.stringify(claimed.name)}`;
}

function systemOf(pod: PodView): string | undefined {
  const { os, nodeSelector } = pod.spec;
  return (
    os?.name ?? nodeSelector?.['kubernetes.io/os'] ?? (runsOnHost(pod) ? 'windows' : undefined)
  );
}

function system({ securityContext }: Container, { spec: { os } }: PodView) {
  if (os?.name === 'linux' && securityContext?.windowsOptions) {
    return 'has windowsOptions, which a Linux Pod may not';
  }
  const setting = LINUX_ONLY.find((key) => (securityContext?.[key] ?? undefined) !== undefined);
  return os?.name === 'windows' && setting
    ? `has ${setting}, which a Windows Pod may not`
    : undefined;
}

function hostProcess(sidecar: Container, pod: PodView) {
  const [own, inherited] = [sidecar, pod.spec].map(
    ({ securityContext }) => securityContext?.windowsOptions?.hostProcess,
  );
  if ((own ?? inherited ?? false) === runsOnHost(pod)) return undefined;
  return "differs from the Pod's containers in hostProcess, which all must share";
}

function runsOnHost({ spec, containers }: PodView): boolean {
  return [spec, ...containers.map(({ container }) => container)].some(
    ({ securityContext }) => securityContext?.windowsOptions?.hostProcess,
  );
}

function users({ securityContext: own, volumeDevices }: Container, { spec }: PodView) {
  if (own?.procMount === 'Unmasked' && spec.hostUsers !== false) {
    return 'has procMount: Unmasked, which needs hostUsers: false';
  }
  if (volumeDevices?.length && spec.hostUsers === false) {
    return 'has volumeDevices, which hostUsers: false rules out';
  }
  const inheritsRoot = own?.runAsUser === undefined && spec.securityContext?.runAsUser === 0;
  return own?.runAsNonRoot && inheritsRoot
    ? "has runAsNonRoot, and would inherit the Pod's runAsUser: 0"
    : undefined;
}

/** A Pod's containers share one network, and the sidecar, which starts first, would take the port. */
function ports(sidecar: Container, { spec, containers }: PodView) {
  const taken = new Set(
    containers
      .filter(
        ({ list, container }) => list === 'containers' || container.restartPolicy === 'Always',
      )
      .flatMap(({ container }) => (container.ports ?? []).flatMap(socketsOf)),
  );
  const wanted = sidecar.ports ?? [];
  const clash = wanted.flatMap(socketsOf).find((socket) => taken.has(socket));
  if (clash) return `needs ${clash}, which the Pod uses`;
  const maps = wanted.some(({ hostPort, containerPort }) => hostPort && hostPort !== containerPort);
  return spec.hostNetwork && maps ? 'maps a hostPort, which hostNetwork rules out' : undefined;
}

function socketsOf({ containerPort, hostPort, protocol = 'TCP' }: ContainerPort): string[] {
  return [
    `port ${containerPort}/${protocol}`,
    ...(hostPort ? [`host port ${hostPort}/${protocol}`] : []),
  ];
}

/** The Pod's own volume wins over a configured one of that name, and may be of another sort. */
function devices({ volumeMounts, volumeDevices }: Container, { spec, containers }: PodView) {
  const blocks = new Set(
    containers.flatMap(({ container }) => (container.volumeDevices ?? []).map(({ name }) => name)),
  );
  const mounted = volumeMounts?.find(({ name }) => blocks.has(name));
  if (mounted)
    return `mounts volume ${JSON.stringify(mounted.name)}, which is the Pod's block device`;
  const unfit = spec.volumes?.find(
    ({ name, persistentVolumeClaim, ephemeral }) =>
      !persistentVolumeClaim && !ephemeral && volumeDevices?.some((each) => each.name === name),
  );
  return (
    unfit && `needs a block device, which the Pod's volume ${JSON.stringify(unfit.name)} is not`
  );
}

function claims({ resources }: Container, { spec }: PodView) {
  const absent = resources?.claims?.find(
    ({ name }) => !spec.resourceClaims?.some((each) => each.name === name),
  );
  return absent && `needs the resource claim ${JSON.stringify(absent.name)}, which the Pod lacks`;
}

function seccomp({ name, securityContext }: Container, { metadata }: PodView) {
  const key = `container.seccomp.security.alpha.kubernetes.io/${name}`;
  const isAnnotated = metadata.annotations?.[key] !== undefined;
  return securityContext?.seccompProfile && isAnnotated
    ? `has a seccompProfile, and the Pod the annotation ${key}`
    : undefined;
}
