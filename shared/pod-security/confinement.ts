// Controls that keep the kernel's own confinement of a container switched on.
import { ownValue } from '../json/values.ts';
import type { PodView } from '../pods/pod-view.ts';
import {
  allScopes,
  annotationFinder,
  containerScopes,
  isExcusedAsWindows,
  isExcusedByUserNamespace,
  isSet,
  podScope,
  type Standard,
  type Version,
} from './control.ts';

const CONFINED = ['RuntimeDefault', 'Localhost'];
const USE_CONFINED = 'set it to RuntimeDefault or Localhost';
const USE_CONFINED_ANNOTATION = 'set it to runtime/default or localhost/<profile>';

/** Each with the minor version from which it is allowed. */
const SELINUX_TYPES = {
  container_t: 0,
  container_init_t: 0,
  container_kvm_t: 0,
  container_engine_t: 31,
};
const SAFE_SYSCTLS = {
  'kernel.shm_rmid_forced': 0,
  'net.ipv4.ip_local_port_range': 0,
  'net.ipv4.ip_unprivileged_port_start': 0,
  'net.ipv4.ping_group_range': 0,
  'net.ipv4.tcp_syncookies': 0,
  'net.ipv4.ip_local_reserved_ports': 27,
  'net.ipv4.tcp_fin_timeout': 29,
  'net.ipv4.tcp_keepalive_intvl': 29,
  'net.ipv4.tcp_keepalive_probes': 29,
  'net.ipv4.tcp_keepalive_time': 29,
  'net.ipv4.tcp_rmem': 32,
  'net.ipv4.tcp_wmem': 32,
  'net.ipv4.tcp_notsent_lowat': 37,
  'net.ipv4.tcp_slow_start_after_idle': 37,
};

export function* appArmor(pod: PodView) {
  for (const { context, found } of allScopes(pod)) {
    const profile = context.appArmorProfile;
    if (!profile || CONFINED.includes(profile.type)) continue;
    yield found('securityContext.appArmorProfile.type', profile.type, USE_CONFINED);
  }
  const findingAt = annotationFinder(pod, USE_CONFINED_ANNOTATION);
  for (const [key, value] of Object.entries(pod.metadata.annotations ?? {})) {
    if (!key.startsWith('container.apparmor.security.beta.kubernetes.io/')) continue;
    if (value && !isConfined(value)) yield findingAt(key);
  }
}

export function* seLinux(pod: PodView, { minor }: Version) {
  const types = Object.entries(SELINUX_TYPES).flatMap(([type, since]) =>
    since <= minor ? type : [],
  );
  for (const { context, found } of allScopes(pod)) {
    const { type, user, role } = context.seLinuxOptions ?? {};
    const path = 'securityContext.seLinuxOptions';
    if (type && !types.includes(type)) {
      yield found(`${path}.type`, type, `remove it, or use one of ${types.join(', ')}`);
    }
    if (user) yield found(`${path}.user`, user, 'remove it');
    if (role) yield found(`${path}.role`, role, 'remove it');
  }
}

export function* procMount(pod: PodView, standard: Standard) {
  if (!standard.restricted && isExcusedByUserNamespace(pod, standard)) return;
  for (const { context, found } of containerScopes(pod)) {
    if ((context.procMount ?? 'Default') === 'Default') continue;
    yield found('securityContext.procMount', context.procMount, 'remove it');
  }
}

export function* seccomp(pod: PodView, standard: Standard) {
  if (standard.minor < 19) return yield* seccompAnnotations(pod);
  if (isExcusedAsWindows(pod, standard)) return;
  const path = 'securityContext.seccompProfile.type';
  for (const { context, found } of allScopes(pod)) {
    const profile = context.seccompProfile;
    if (profile && !CONFINED.includes(profile.type)) yield found(path, profile.type, USE_CONFINED);
  }
  if (!standard.restricted || podScope(pod).context.seccompProfile) return;
  for (const { context, found } of containerScopes(pod)) {
    if (!context.seccompProfile)
      yield found(path, undefined, `${USE_CONFINED}, here or for the Pod`);
  }
}

/** Before v1.19, seccomp had no field. */
function* seccompAnnotations(pod: PodView) {
  const prefix = 'seccomp.security.alpha.kubernetes.io';
  const keys = pod.containers.map(({ container }) => `container.${prefix}/${container.name}`);
  const findingAt = annotationFinder(pod, USE_CONFINED_ANNOTATION);
  for (const key of new Set([`${prefix}/pod`, ...keys])) {
    const value = pod.metadata.annotations?.[key];
    if (!isSet(value) || value === 'docker/default' || isConfined(value)) continue;
    yield findingAt(key);
  }
}

export function* sysctls(pod: PodView, { minor }: Version) {
  const { context, found } = podScope(pod);
  for (const [at, { name }] of (context.sysctls ?? []).entries()) {
    if ((ownValue(SAFE_SYSCTLS, name) ?? Infinity) <= minor) continue;
    yield found(`securityContext.sysctls[${at}].name`, name, 'remove it: it is not a safe sysctl');
  }
}

function isConfined(annotation: string): boolean {
  return /^(runtime\/default$|localhost\/)/.test(annotation);
}
