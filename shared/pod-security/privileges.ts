// Controls on who a container runs as, and what that user may do.
import type { PodView } from '../pods/pod-view.ts';
import {
  allScopes,
  containerScopes,
  isExcusedAsWindows,
  isExcusedByUserNamespace,
  isSet,
  podScope,
  SINCE,
  type Standard,
} from './control.ts';

const BASELINE_CAPABILITIES = [
  'AUDIT_WRITE',
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'MKNOD',
  'NET_BIND_SERVICE',
  'SETFCAP',
  'SETGID',
  'SETPCAP',
  'SETUID',
  'SYS_CHROOT',
];

export function* privileged(pod: PodView) {
  for (const { context, found } of containerScopes(pod)) {
    if (context.privileged) yield found('securityContext.privileged', true, 'remove it');
  }
}

export function* capabilities(pod: PodView, standard: Standard) {
  if (isExcusedAsWindows(pod, standard)) return;
  const strict = standard.restricted && standard.minor >= 22;
  const allowed = strict ? ['NET_BIND_SERVICE'] : BASELINE_CAPABILITIES;
  const remedy = `add only ${allowed.join(', ')}`;
  for (const { context, found } of containerScopes(pod)) {
    const { add, drop } = context.capabilities ?? {};
    yield* (add ?? []).flatMap((name, at) =>
      allowed.includes(name) ? [] : found(`securityContext.capabilities.add[${at}]`, name, remedy),
    );
    if (strict && !drop?.includes('ALL')) {
      yield found('securityContext.capabilities.drop', drop, 'set it to ["ALL"]');
    }
  }
}

export function* privilegeEscalation(pod: PodView, standard: Standard) {
  if (
    !standard.restricted ||
    standard.minor < SINCE.privilegeEscalation ||
    isExcusedAsWindows(pod, standard)
  )
    return;
  for (const { context, found } of containerScopes(pod)) {
    const value = context.allowPrivilegeEscalation;
    if (value === false) continue;
    yield found('securityContext.allowPrivilegeEscalation', value, 'set it to false');
  }
}

export function* runAsNonRoot(pod: PodView, standard: Standard) {
  if (!standard.restricted || isExcusedByUserNamespace(pod, standard)) return;
  const path = 'securityContext.runAsNonRoot';
  for (const { context, found } of allScopes(pod)) {
    if (context.runAsNonRoot === false) yield found(path, false, 'set it to true');
  }
  if (isSet(podScope(pod).context.runAsNonRoot)) return;
  for (const { context, found } of containerScopes(pod)) {
    if (isSet(context.runAsNonRoot)) continue;
    yield found(path, undefined, 'set it to true, here or for the Pod');
  }
}

export function* runAsUser(pod: PodView, standard: Standard) {
  if (
    !standard.restricted ||
    standard.minor < SINCE.runAsUser ||
    isExcusedByUserNamespace(pod, standard)
  )
    return;
  for (const { context, found } of allScopes(pod)) {
    if (context.runAsUser === 0) yield found('securityContext.runAsUser', 0, 'choose another user');
  }
}
