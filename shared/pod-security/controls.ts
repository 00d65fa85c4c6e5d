import { appArmor, procMount, seccomp, seLinux, sysctls } from './confinement.ts';
import type { Control, Version } from './control.ts';
import {
  hostNamespaces,
  hostPathVolumes,
  hostPorts,
  hostProbes,
  hostProcess,
  volumeTypes,
} from './host-access.ts';
import {
  capabilities,
  privileged,
  privilegeEscalation,
  runAsNonRoot,
  runAsUser,
} from './privileges.ts';

/** By the names that denials and exemptions use. */
export const CONTROLS: Record<string, Control> = {
  hostNamespaces,
  hostProcess,
  hostPorts,
  hostProbes,
  hostPathVolumes,
  privileged,
  capabilities,
  appArmor,
  seLinux,
  procMount,
  seccomp,
  sysctls,
  volumeTypes,
  privilegeEscalation,
  runAsNonRoot,
  runAsUser,
};

/** Those that ask the same at `baseline` as at `restricted`. */
export const SAME_AT_BOTH_LEVELS: ReadonlySet<Control> = new Set<Control<Version>>([
  hostNamespaces,
  hostProcess,
  hostPorts,
  hostProbes,
  hostPathVolumes,
  privileged,
  appArmor,
  seLinux,
  sysctls,
]);

/** Those that ask nothing at `baseline`. */
export const RESTRICTED_ONLY = ['volumeTypes', 'privilegeEscalation', 'runAsNonRoot', 'runAsUser'];
