import type { Container, PodSecurityContext, SecurityContext } from 'kubernetes-types/core/v1.js';
import type { PodContainer, PodView } from '../pods/pod-view.ts';

/** The edition of the Pod Security Standards to judge by. */
export interface Standard {
  readonly restricted: boolean;
  /** 34 for v1.34. */
  readonly minor: number;
}

/** The newest version that the tests compare with a real API server. Later ones only relax it. */
export const LATEST = 34;

/** The minor version that brought each of the later controls. */
export const SINCE = {
  privilegeEscalation: 8,
  runAsUser: 23,
  hostProbes: 34,
};

export interface Finding {
  readonly field: string;
  /** The value found: `is true in container "app"`. */
  readonly problem: string;
  readonly value?: unknown;
  readonly remedy: string;
  /** Those that gain by it. An exemption must cover them all. */
  readonly containers: readonly PodContainer[];
}

/** All that a control needs if it asks the same at both levels. */
export type Version = Pick<Standard, 'minor'>;

export type Control<Given = Standard> = (pod: PodView, standard: Given) => Iterable<Finding>;

/** The Pod as a whole, or one container: somewhere that a setting can be made. */
export interface Scope<Context = SecurityContext & PodSecurityContext> {
  readonly context: Context;
  /** A finding at `path`, below the scope's own field. */
  found(path: string, value: unknown, remedy: string): Finding;
}

export function podScope({ spec, specField, containers }: PodView): Scope {
  return {
    context: spec.securityContext ?? {},
    found: (path, value, remedy) => ({
      field: `${specField}.${path}`,
      problem: describe(value),
      value,
      remedy,
      containers,
    }),
  };
}

export function containerScope(entry: PodContainer): Scope {
  return {
    context: entry.container.securityContext ?? {},
    found: (path, value, remedy) => ({
      field: `${entry.field}.${path}`,
      problem: `${describe(value)} in ${entry.label}`,
      value,
      remedy,
      containers: [entry],
    }),
  };
}

export function containerScopes(pod: PodView): Scope[] {
  return pod.containers.map(containerScope);
}

export function allScopes(pod: PodView): Scope[] {
  return [podScope(pod), ...containerScopes(pod)];
}

/** An annotation that ends in a container's name is about that container, and any other the Pod. */
export function annotationFinder(pod: PodView, remedy: string): (key: string) => Finding {
  const byName = containersBy(pod, ({ name }) => [name]);
  return (key) => ({
    field: `${pod.metadataField}.annotations[${JSON.stringify(key)}]`,
    problem: describe(pod.metadata.annotations?.[key]),
    value: pod.metadata.annotations?.[key],
    remedy,
    containers:
      (key.startsWith('container.') && byName.get(key.slice(key.lastIndexOf('/') + 1))) ||
      pod.containers,
  });
}

/** An index, since a Pod may have thousands of containers and as many findings. */
export function containersBy(pod: PodView, keysOf: (container: Container) => string[]) {
  const index = new Map<string, PodContainer[]>();
  for (const entry of pod.containers) {
    for (const key of new Set(keysOf(entry.container))) {
      const entries = index.get(key) ?? [];
      entries.push(entry);
      index.set(key, entries);
    }
  }
  return index;
}

/** Works a result out once for each key. Findings about the whole Pod share one list of containers. */
export function remembering<Key, Result>(work: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, work(key));
    return results.get(key) as Result;
  };
}

/** Since v1.25, the restricted level does not ask a Windows Pod for Linux settings. */
export function isExcusedAsWindows({ spec }: PodView, { restricted, minor }: Standard): boolean {
  return restricted && minor >= 25 && spec.os?.name === 'windows';
}

/** Since v1.35, root inside a user namespace does not count as root. */
export function isExcusedByUserNamespace({ spec }: PodView, { minor }: Standard): boolean {
  return minor >= 35 && spec.hostUsers === false;
}

/** A manifest may say `null` for a field that the API server would then leave out. */
export function isSet<T>(value: T): value is NonNullable<T> {
  return value !== undefined && value !== null;
}

function describe(value: unknown): string {
  if (!isSet(value)) return 'is not set';
  return `is ${typeof value === 'object' || typeof value === 'string' ? JSON.stringify(value) : value}`;
}
