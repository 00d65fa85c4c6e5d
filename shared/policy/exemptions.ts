import { ownValue } from '../json/values.ts';
import { type AdmissionRequest, nameOf, subjectOf } from '../review/request.ts';
import { API_SERVER_USER } from './unsent.ts';

/** Every criterion that is given must hold. In a list any entry will do, and may end in `*`. */
export interface Exemption {
  readonly reason: string;
  /** An ISO 8601 instant, or a date, which lasts to the end of that day in UTC. */
  readonly expires?: string;
  /** Of a folder, by name, `Kind/name` or `Kind/namespace/name`. The others do not get it. */
  readonly policies?: readonly string[];
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly names?: readonly string[];
  readonly labels?: Readonly<Record<string, string>>;
  readonly users?: readonly string[];
  readonly groups?: readonly string[];
}

const DAY_MS = 86_400_000;

/** The first instant at which the exemption no longer applies, in epoch milliseconds. */
export function expiryOf({ expires }: Pick<Exemption, 'expires'>): number {
  if (expires === undefined) return Number.POSITIVE_INFINITY;
  return Date.parse(expires) + (expires.includes('T') ? 0 : DAY_MS);
}

export function findExemption(
  exemptions: readonly Exemption[],
  request: AdmissionRequest,
  cluster: string,
): Exemption | undefined {
  if (exemptions.length === 0) return undefined;
  const labels = subjectOf(request).metadata?.labels;
  // The API server is in system:masters, but what it writes is on behalf of anyone.
  const groups = request.userInfo.username === API_SERVER_USER ? [] : request.userInfo.groups;
  return exemptions.find(
    (exemption) =>
      Date.now() < expiryOf(exemption) &&
      matchesAny(exemption.clusters, [cluster]) &&
      matchesAny(exemption.namespaces, request.namespace ? [request.namespace] : []) &&
      matchesAny(exemption.names, [nameOf(request)]) &&
      matchesAny(exemption.users, [request.userInfo.username]) &&
      matchesAny(exemption.groups, groups) &&
      Object.entries(exemption.labels ?? {}).every(
        ([key, value]) => ownValue(labels, key) === value,
      ),
  );
}

export function matchesAny(
  patterns: readonly string[] | undefined,
  values: readonly string[],
): boolean {
  const fits = (pattern: string) =>
    values.some((value) =>
      pattern.endsWith('*') ? value.startsWith(pattern.slice(0, -1)) : value === pattern,
    );
  return patterns?.some(fits) ?? true;
}
