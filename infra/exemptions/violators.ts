import { isSameKind } from '../../shared/kubernetes/resource.ts';
import { Namespace, Pod, workloads } from '../../shared/kubernetes/resources.ts';
import { type Exemption, matchesAny } from '../../shared/policy/exemptions.ts';
import { identityOf, labelOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { type Deployment, type PlannedPolicy, policiesOf } from '../config/deployment.ts';
import { formIn } from '../config/forms.ts';
import { namesOf } from '../engines/names.ts';
import { describeObject, type ReportedObject } from '../report/format.ts';
import { keptIn } from '../report/kept-in.ts';

/** An API server cuts a `generateName` to this length before it adds five characters. */
const LONGEST_GENERATED_PREFIX = 58;

interface Scope {
  readonly entry: string;
  readonly policy?: string;
  readonly cluster: string;
  readonly namespace?: string;
  readonly names: Set<string>;
}

/** Gathers an audit's violators, and words the exemptions that would cover them. */
export class Violators {
  /** Those that no exemption can name without covering others. */
  readonly leftOut = new Set<string>();
  readonly #policies = new Map<string, PlannedPolicy[]>();
  readonly #podMakers: ReadonlySet<string>;
  readonly #scopes = new Map<string, Scope>();

  constructor(deployment: Deployment) {
    for (const planned of policiesOf(deployment)) {
      keptIn(this.#policies, identityOf(labelOf(planned)), () => []).push(planned);
    }
    const kinds = [...workloads, ...deployment.config.workloadKinds];
    this.#podMakers = new Set(kinds.map(({ kind }) => kind));
  }

  add(object: ReportedObject, cluster: string): void {
    const namespace =
      object.kind === Namespace.kind ? (object.namespace ?? object.name) : object.namespace;
    for (const result of object.results) {
      const policies = (this.#policies.get(identityOf(result)) ?? []).map((one) =>
        formIn(cluster, one),
      );
      const entry = policies[0]?.entry;
      if (entry === undefined || !isViolation(result, policies)) continue;
      const names = this.#namesFor(object, policies);
      if (!names) {
        this.leftOut.add(describeObject(object));
        continue;
      }
      const place = {
        entry,
        policy: result.origin && namesOf(result.origin).at(-1),
        cluster,
        namespace,
      };
      const scope = keptIn(this.#scopes, JSON.stringify(place), () => ({
        ...place,
        names: new Set<string>(),
      }));
      for (const name of names) scope.names.add(name);
    }
  }

  /** By entry of `functions`. Clusters that need the same exemption share one. */
  exemptions(terms: Required<Pick<Exemption, 'reason' | 'expires'>>): Map<string, Exemption[]> {
    const byEntry = new Map<string, Exemption[]>();
    const clustersOf = new Map<string, string[]>();
    for (const key of [...this.#scopes.keys()].sort()) {
      const { entry, policy, cluster, namespace, names } = this.#scopes.get(key) as Scope;
      const covered = {
        ...(policy && { policies: [policy] }),
        ...(namespace && { namespaces: [namespace] }),
        names: [...names].sort(),
      };
      const sharing = keptIn(clustersOf, JSON.stringify([entry, covered]), () => []);
      if (sharing.length === 0) {
        keptIn(byEntry, entry, () => []).push({ ...terms, clusters: sharing, ...covered });
      }
      sharing.push(cluster);
    }
    return byEntry;
  }

  /** Pods are replaced under new names, so they are covered by what their names begin with. */
  #namesFor({ kind, name, workload }: ReportedObject, policies: readonly PlannedPolicy[]) {
    const judgesPods = policies.some(({ bound }) =>
      bound.targets.some((target) => isSameKind(target, Pod) || target.plural === '*'),
    );
    const maker = workload?.name ?? (judgesPods && this.#podMakers.has(kind) && name);
    const prefixes = maker ? [`${`${maker}-`.slice(0, LONGEST_GENERATED_PREFIX)}*`] : [];
    if (workload && matchesAny(prefixes, [name])) return prefixes;
    // RBAC allows such a name, and an exemption would read it as a pattern.
    if (name.endsWith('*')) return undefined;
    return workload ? [name] : [name, ...prefixes];
  }
}

/** A mutator on trial lists its edits as violations, and a policy that crashed has found none. */
function isViolation(
  { verdict, violations, unanswered }: Result,
  policies: readonly PlannedPolicy[],
): boolean {
  if (violations.length === 0 || unanswered === 'crash') return false;
  const validates = policies.some(({ bound }) => bound.policy.type === 'validator');
  return verdict === 'deny' || (verdict === 'warn' && validates);
}
