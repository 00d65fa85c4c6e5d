// `podSecurity`: the Pod Security Standards, less what is excluded.
import { isRecord } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { type Finding, LATEST, type Standard } from '../../pod-security/control.ts';
import { CONTROLS, SAME_AT_BOTH_LEVELS } from '../../pod-security/controls.ts';
import { type PodView, podOf } from '../../pods/pod-view.ts';
import { type Fields, type Outcome, PASS, RuleError } from '../model/result.ts';
import type { PodSecurity, PodSecurityExclusion } from '../model/rule-bodies.ts';
import { matchesAny } from '../values/wildcard.ts';

/** What Kyverno calls each control. */
export const CONTROL_NAMES: Record<string, string> = {
  hostNamespaces: 'Host Namespaces',
  hostProcess: 'HostProcess',
  hostPorts: 'Host Ports',
  hostProbes: 'Host Probes / Lifecycle Hooks',
  hostPathVolumes: 'HostPath Volumes',
  privileged: 'Privileged Containers',
  capabilities: 'Capabilities',
  appArmor: 'AppArmor',
  seLinux: 'SELinux',
  procMount: '/proc Mount Type',
  seccomp: 'Seccomp',
  sysctls: 'Sysctls',
  volumeTypes: 'Volume Types',
  privilegeEscalation: 'Privilege Escalation',
  runAsNonRoot: 'Running as Non-root',
  runAsUser: 'Running as Non-root user',
};

export function judgePodSecurity(
  { level, version = 'latest', exclude = [] }: PodSecurity,
  object: Fields,
  rule: string,
): Outcome {
  if (level === 'privileged') return PASS;
  const minor = version === 'latest' ? LATEST : Number(version.split('.')[1]);
  const { pod, findings, restricted } = assessmentOf(object, level === 'restricted', minor);
  if (findings.length === 0) return PASS;
  const problems = findings.flatMap(({ control, finding }) => {
    const isExcused = (name?: string) =>
      exclude.some((each) => each.controlName === name && excuses(each, finding, pod));
    // A hostPath is also a type of volume that the restricted level does not have.
    const broken =
      restricted && control === 'hostPathVolumes' ? [control, 'volumeTypes'] : [control];
    const name = broken.map((each) => CONTROL_NAMES[each]).find((each) => !isExcused(each));
    return name ? `(${name}: ${finding.field} ${finding.problem}; ${finding.remedy})` : [];
  });
  if (problems.length === 0) return PASS;
  const verdict = `Validation rule '${rule}' failed. It violates PodSecurity "${level}:${version}"`;
  return { status: 'fail', message: `${verdict}: ${problems.join(' ')}` };
}

const CHECKS = Object.entries(CONTROLS);

interface Assessment extends Standard {
  readonly pod: PodView;
  readonly findings: { readonly control: string; readonly finding: Finding }[];
}

/** Rules mostly differ in their exclusions alone, so they share what is found in an object. */
const assessed = new WeakMap<Fields, Assessment[]>();

function assessmentOf(object: Fields, restricted: boolean, minor: number): Assessment {
  const known = assessed.get(object) ?? [];
  const same = known.find((one) => one.restricted === restricted && one.minor === minor);
  if (same) return same;
  const pod = known[0]?.pod ?? podOf(object as Fields & KubernetesObject);
  if (!pod) throw new RuleError(`a ${object.kind} has no pod spec`);
  const assessment = assess(
    pod,
    { restricted, minor },
    known.find((one) => one.minor === minor),
  );
  assessed.set(object, [...known, assessment]);
  return assessment;
}

function assess(pod: PodView, standard: Standard, otherLevel?: Assessment): Assessment {
  const findings: Assessment['findings'] = [];
  for (const [control, check] of CHECKS) {
    if (otherLevel && SAME_AT_BOTH_LEVELS.has(check)) {
      for (const found of otherLevel.findings) if (found.control === control) findings.push(found);
    } else for (const finding of check(pod, standard)) findings.push({ control, finding });
  }
  return { pod, restricted: standard.restricted, minor: standard.minor, findings };
}

/** With `images` an exclusion is about containers' own fields, and without them about the Pod's. */
function excuses(exclusion: PodSecurityExclusion, finding: Finding, pod: PodView): boolean {
  const { images = [], restrictedField, values = [] } = exclusion;
  const [first] = finding.containers;
  const owner = first && finding.field.startsWith(`${first.field}.`) ? first.container : undefined;
  if (owner ? !matchesAny(images, owner.image ?? '') : images.length > 0) return false;
  if (!restrictedField) return true;
  // Kyverno excuses a field that is not set whatever `values` lists, except that it calls this one nil.
  const isNil = !!owner?.securityContext && finding.field.endsWith('.allowPrivilegeEscalation');
  const found = valuesOf(finding.value ?? (isNil ? 'nil' : []));
  return (
    fieldOf(finding, pod) === restrictedField.replaceAll('"', '') &&
    (values.length === 0 || found.every((value) => matchesAny(values, value)))
  );
}

/** As in a Pod, with a star for each index. */
function fieldOf({ field }: Finding, { specField }: PodView): string {
  return field
    .slice(specField.length - 'spec'.length)
    .replace(/\[\d+\]$|"|(?<=hostPath)\.path$/g, '')
    .replace(/\[\d+\]/g, '[*]');
}

/** The values of a volume's source are the names of its fields. */
function valuesOf(value: unknown): string[] {
  if (isRecord(value)) return Object.keys(value).filter((key) => value[key] !== '');
  return [value].flat().map(String);
}
