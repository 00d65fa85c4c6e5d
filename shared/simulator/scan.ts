import type { ClusterReader } from '../cluster/client.ts';
import type { DiscoveredResource } from '../cluster/discovery.ts';
import { describeAction } from '../cluster/permissions.ts';
import { describeError } from '../errors/describe.ts';
import {
  apiVersionOf,
  isSameKind,
  type KubernetesObject,
  type Resource,
} from '../kubernetes/resource.ts';
import { type ClusterPolicy, creationTargets } from '../policy/deployed.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { requestFor } from '../review/request-for.ts';
import { isInScope } from './match.ts';
import { simulatedRequest } from './request.ts';

export interface ScanOptions {
  /** Every policy that will judge what is found. Only the kinds that they concern are listed. */
  readonly policies: readonly ClusterPolicy[];
  /** Leaves out other namespaces, and what is cluster-wide. */
  readonly namespace?: string;
  /** Narrows what a wildcard stands for. */
  readonly within?: readonly Pick<Resource, 'group' | 'plural'>[];
  /** Something could not be listed. The scan goes on with the next kind. */
  onProblem(message: string): void;
  onPage?(progress: { kind: string; objects: number }): void;
}

export interface Stored {
  /** The request that would create the object as it is now. */
  readonly request: AdmissionRequest;
  /**
   * Those that are to judge it. A kind is listed once for each version that policies read it in,
   * and each has its turn once. From an object that no policy could be given, all are withheld.
   */
  judgesAmong(policies: readonly ClusterPolicy[]): ClusterPolicy[];
}

/** A scan can take longer than the five minutes for which a server keeps a list's snapshot. */
const PAGING = { pageSize: 200, outlastSnapshot: true };

const GAP =
  'no list can go on from this name, so any that begin like it in this namespace were not judged; delete it';

/** The objects that the policies concern, with one page in memory at a time. */
export async function* scan(cluster: ClusterReader, options: ScanOptions): AsyncGenerator<Stored> {
  const { namespace, onProblem, onPage } = options;
  const resources = await resourcesToList(cluster, options);
  for (const resource of resources) {
    const versions = resources.filter((other) => isSameKind(other, resource));
    const isTurnOf = (policy: ClusterPolicy) =>
      resource === (versionFor(policy, versions) ?? versions[0]);
    let objects = 0;
    const gaps: string[] = [];
    const onGap = () => gaps.push(GAP);
    try {
      for await (const page of cluster.pages(resource, { namespace, onGap, ...PAGING })) {
        for (const object of page) yield storedAs(object, resource, isTurnOf);
        const [gap, last] = [gaps.pop(), page.at(-1)];
        if (gap && last) yield withheldAs(last, resource, isTurnOf, gap);
        objects += page.length;
        onPage?.({ kind: resource.kind, objects });
      }
    } catch (error) {
      const action = describeAction({ verb: 'list', resource, namespace });
      onProblem(`could not ${action}, after ${objects} objects: ${describeError(error)}`);
    }
  }
}

function storedAs(
  object: KubernetesObject,
  resource: Resource,
  isTurnOf: (policy: ClusterPolicy) => boolean,
): Stored {
  try {
    const request = {
      ...simulatedRequest(object, { resources: [resource] }),
      atRest: true as const,
    };
    return { request, judgesAmong: (policies) => policies.filter(isTurnOf) };
  } catch (error) {
    const cause = `the object cannot be judged: ${describeError(error)}`;
    return withheldAs(object, resource, isTurnOf, cause);
  }
}

function withheldAs(
  object: KubernetesObject,
  resource: Resource,
  isTurnOf: (policy: ClusterPolicy) => boolean,
  withheld: string,
): Stored {
  return {
    request: requestFor(topOf(object, SHALLOW) as KubernetesObject, { resources: [resource] }),
    judgesAmong: (policies) => policies.filter(isTurnOf).map((one) => ({ ...one, withheld })),
  };
}

/** Enough for selectors and match conditions to tell which policies an object concerns. */
const SHALLOW = 32;

function topOf(value: unknown, levels: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (levels === 0) return null;
  if (Array.isArray(value)) return value.map((item) => topOf(item, levels - 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, topOf(member, levels - 1)]),
  );
}

function versionFor(policy: ClusterPolicy, versions: readonly Resource[]): Resource | undefined {
  return versions.find((resource) =>
    creationTargets(policy).some(
      (target) => target.version === resource.version && names(target, resource),
    ),
  );
}

function names(pattern: Pick<Resource, 'group' | 'plural'>, { group, plural }: Resource): boolean {
  return ['*', group].includes(pattern.group) && ['*', plural].includes(pattern.plural);
}

async function resourcesToList(cluster: ClusterReader, options: ScanOptions): Promise<Resource[]> {
  const { policies, within, namespace, onProblem } = options;
  // Asked first, so that a cluster that cannot be reached is one error and not one for each kind.
  const served = await cluster.groups();
  const groups = served.filter((name) => within?.some(({ group }) => group === name) ?? true);
  const targets = policies.filter(({ mode }) => mode !== 'off').flatMap(creationTargets);
  const found = new Map<string, Resource>();
  for (const group of groups) {
    const inGroup = targets.filter((target) => ['*', group].includes(target.group));
    // A version that a policy names comes first, and then serves the wildcards too.
    const versions = new Set(
      inGroup
        .map(({ version }) => version)
        .sort()
        .reverse(),
    );
    for (const version of versions) {
      const discovered = await cluster
        .discover(group, version === '*' ? undefined : version)
        .catch((error: unknown) => void onProblem(describeError(error)));
      const wanted = (discovered ?? []).filter(
        (resource) =>
          inGroup.some((target) => target.version === version && names(target, resource)) &&
          (version !== '*' || ![...found.values()].some((known) => isSameKind(known, resource))) &&
          (within?.some((pattern) => names(pattern, resource)) ?? true) &&
          (namespace === undefined || resource.scope === 'Namespaced') &&
          isJudged(resource, policies),
      );
      for (const resource of wanted) found.set(`${group}/${version}/${resource.plural}`, resource);
    }
  }
  return [...found.values()];
}

/** Leaves out Secrets, Events and their like by the same rules that keep them from a webhook. */
function isJudged(resource: DiscoveredResource, policies: readonly ClusterPolicy[]): boolean {
  if (!resource.verbs.includes('list') || !resource.verbs.includes('create')) return false;
  // No namespace can have this name, so it is never an exempt one.
  const metadata = { name: '_', namespace: '_' };
  const sample = { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata };
  const request = simulatedRequest(sample, { resources: [resource] });
  return policies.some((policy) => isInScope(policy, request));
}
