// The `match` of a constraint or a mutator.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { matchesSelector } from '../kubernetes/label-selector.ts';
import {
  type GroupVersionKind,
  isSameKind,
  type KubernetesObject,
  kindOf,
} from '../kubernetes/resource.ts';
import { Namespace } from '../kubernetes/resources.ts';

export interface Match {
  readonly kinds?: readonly { apiGroups?: readonly string[]; kinds?: readonly string[] }[];
  readonly scope?: '*' | 'Cluster' | 'Namespaced';
  readonly namespaces?: readonly string[];
  readonly excludedNamespaces?: readonly string[];
  readonly labelSelector?: LabelSelector;
  readonly namespaceSelector?: LabelSelector;
  readonly name?: string;
  readonly source?: 'All' | Source;
}

/** Whether an object was sent, or was made by an ExpansionTemplate. */
export type Source = 'Original' | 'Generated';

export interface Candidate {
  readonly object: KubernetesObject;
  /** Where the object lives. A Namespace lives nowhere. */
  readonly namespace: string | undefined;
  readonly source: Source;
}

/** Reads a Namespace, and fails if there is none. */
export type NamespaceReader = (name: string) => Promise<KubernetesObject>;

export function isNamespace(object: KubernetesObject): boolean {
  return isSameKind(kindOf(object), Namespace);
}

/** An API server reports a Namespace as living in itself, and Gatekeeper does not. */
export function originalOf(object: KubernetesObject, namespace: string | undefined): Candidate {
  return { object, namespace: isNamespace(object) ? undefined : namespace, source: 'Original' };
}

/** The Namespace is read last, and only for a selector that the request cannot answer. */
export async function matches(
  match: Match,
  candidate: Candidate,
  readNamespace: NamespaceReader,
): Promise<boolean> {
  if (!matchesWithoutReading(match, candidate)) return false;
  const { object, namespace } = candidate;
  if (!match.namespaceSelector || (!namespace && !isNamespace(object))) return true;
  const { metadata } = namespace ? await readNamespace(namespace) : object;
  return matchesSelector(match.namespaceSelector, metadata.labels);
}

/** All but the namespace selector. */
export function matchesWithoutReading(
  match: Match,
  { object, namespace, source }: Candidate,
): boolean {
  const { scope = '*', namespaces = [], excludedNamespaces = [] } = match;
  const home = isNamespace(object) ? (object.metadata.name ?? '') : namespace;
  return (
    matchesSource(match, source) &&
    matchesKind(match, kindOf(object)) &&
    (scope === '*' || (scope === 'Namespaced') === (namespace !== undefined)) &&
    (home === undefined || namespaces.length === 0 || matchesAnyGlob(namespaces, home)) &&
    (home === undefined || !matchesAnyGlob(excludedNamespaces, home)) &&
    matchesSelector(match.labelSelector, object.metadata.labels) &&
    (!match.name || matchesName(match.name, object))
  );
}

export function matchesSource({ source = 'All' }: Match, found: Source): boolean {
  return source === 'All' || source === found;
}

export function matchesKind({ kinds = [] }: Match, { group, kind }: GroupVersionKind): boolean {
  const allows = (listed: readonly string[] | undefined, found: string) =>
    !listed?.length || listed.includes('*') || listed.includes(found);
  return (
    kinds.length === 0 ||
    kinds.some((entry) => allows(entry.apiGroups, group) && allows(entry.kinds, kind))
  );
}

/** The end of a generated name is random, so only a glob that leaves it open can match its prefix. */
function matchesName(glob: string, { metadata }: KubernetesObject): boolean {
  return (
    matchesGlob(glob, metadata.name ?? '') ||
    (glob.endsWith('*') && matchesGlob(glob, metadata.generateName ?? ''))
  );
}

export function matchesAnyGlob(globs: readonly string[], text: string): boolean {
  return globs.some((glob) => matchesGlob(glob, text));
}

/** A `*` may stand at the start, at the end or at both. */
function matchesGlob(glob: string, text: string): boolean {
  const [openStart, openEnd] = [glob.startsWith('*'), glob.endsWith('*')];
  const fixed = glob.slice(openStart ? 1 : 0, openEnd ? -1 : undefined);
  if (openStart) return openEnd ? text.includes(fixed) : text.endsWith(fixed);
  return openEnd ? text.startsWith(fixed) : text === fixed;
}
