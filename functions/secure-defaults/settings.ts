import type { Container, SecurityContext } from 'kubernetes-types/core/v1.js';
import { copyJson, type PodView } from '../../shared/index.ts';

/** A Pod's spec or a container. */
export interface Holder {
  securityContext?: SecurityContext;
}

export interface Setting {
  /** Below `securityContext`. */
  readonly name: 'runAsNonRoot' | 'seccompProfile' | 'allowPrivilegeEscalation' | typeof DROP;
  readonly value: unknown;
  /** Containers inherit it from their Pod. */
  readonly inherited?: boolean;
  /** The API server refuses it in a Windows Pod. */
  readonly linuxOnly?: boolean;
  /** What about the container rules it out, as in `container "app" is privileged`. */
  obstacle(container: Container, pod: PodView): string | undefined;
}

const DROP = 'capabilities.drop';
const SECCOMP_ANNOTATION = 'seccomp.security.alpha.kubernetes.io';

export const NON_ROOT: Setting = {
  name: 'runAsNonRoot',
  value: true,
  inherited: true,
  // The kubelet would refuse to start such a container.
  obstacle({ securityContext: own }, { spec: { securityContext: pod } }) {
    const windowsUser = own?.windowsOptions?.runAsUserName ?? pod?.windowsOptions?.runAsUserName;
    const asksForRoot =
      (own?.runAsUser ?? pod?.runAsUser) === 0 ||
      windowsUser?.toLowerCase() === 'containeradministrator';
    return asksForRoot ? 'asks for root' : undefined;
  },
};

export const SETTINGS: readonly Setting[] = [
  NON_ROOT,
  {
    name: 'seccompProfile',
    value: { type: 'RuntimeDefault' },
    inherited: true,
    linuxOnly: true,
    // The API server refuses a field that disagrees with the old annotation.
    obstacle({ name }, { metadata }) {
      const keys = [`${SECCOMP_ANNOTATION}/pod`, `container.${SECCOMP_ANNOTATION}/${name}`];
      const isAnnotated = keys.some((key) => metadata.annotations?.[key] !== undefined);
      return isAnnotated ? 'has a seccomp annotation' : undefined;
    },
  },
  {
    name: 'allowPrivilegeEscalation',
    value: false,
    linuxOnly: true,
    // The API server refuses the contradiction.
    obstacle: (container) => asksFor(container, /^(CAP_)?SYS_ADMIN$/),
  },
  {
    name: DROP,
    value: ['ALL'],
    linuxOnly: true,
    // Runtimes apply `drop: [ALL]` after `add: [ALL]`, in any letter case, which would undo it.
    obstacle: (container) => asksFor(container, /^ALL$/i),
  },
];

function asksFor({ securityContext }: Container, capability: RegExp): string | undefined {
  if (securityContext?.privileged) return 'is privileged';
  const added = securityContext?.capabilities?.add?.find((name) => capability.test(name));
  return added && `adds ${added}`;
}

export function appliesTo({ spec }: PodView, { linuxOnly }: Setting): boolean {
  return !(linuxOnly && spec.os?.name === 'windows');
}

/** `undefined` also for a `null` or an empty list, which the API server would leave out. */
export function read({ securityContext }: Holder, { name }: Setting): unknown {
  if (name !== DROP) return securityContext?.[name] ?? undefined;
  const drop = securityContext?.capabilities?.drop;
  return drop?.length ? drop : undefined;
}

/** `undefined` removes the setting. */
export function write(holder: Holder, { name }: Setting, value: unknown): void {
  const context = holder.securityContext;
  if (name !== DROP) {
    holder.securityContext = { ...context, [name]: value && copyJson(value) };
    return;
  }
  const capabilities = { ...context?.capabilities, drop: (value && copyJson(value)) as string[] };
  const isEmpty = Object.values(capabilities).every((each) => each === undefined);
  holder.securityContext = { ...context, capabilities: isEmpty ? undefined : capabilities };
}
