import {
  type ClusterReader,
  isClusterError,
  type ListOptions,
  type Permission,
  Secret,
  type UnknownObject,
} from '../../../shared/index.ts';
import { INHERITED_LABEL } from '../api/keys.ts';
import { CONFIG_NAME, HNCConfiguration } from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { isSameResource, type Kind, kindsOf, type Rule } from '../api/propagated-kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { labelsOf } from '../forest/metadata.ts';
import { MANY_NAMESPACES } from '../forest/reader.ts';
import { byAddress, shortAddressOf } from '../forest/snapshot.ts';
import { reachOf } from './eligibility.ts';

/** A source that would be replaced by the copy of an ancestor's. */
export interface Overwrite {
  readonly source: UnknownObject;
  readonly victim: UnknownObject;
}

interface SourceQuery {
  /** @default all */
  readonly namespaces?: readonly string[];
  readonly name?: string;
  /** A Secret's type is not in its metadata, so the server has to leave these out. */
  readonly withoutSecretTypes?: readonly string[];
}

export function sourceAccess(params: Params): Permission[] {
  return [
    { resource: HNCConfiguration, verbs: ['get'], names: [CONFIG_NAME] },
    ...kindsOf(params).map((resource): Permission => ({ resource, verbs: ['list'] })),
  ];
}

export function selectorForName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

/** Metadata alone: a review has no use for content, least of all a Secret's. */
export async function listSources(
  cluster: ClusterReader,
  kind: Kind,
  { namespaces, name, withoutSecretTypes = [] }: SourceQuery,
): Promise<UnknownObject[]> {
  const fieldSelector = [
    ...(name ? [selectorForName(name)] : []),
    ...(isSameResource(kind, Secret) ? withoutSecretTypes.map((type) => `type!=${type}`) : []),
  ].join(',');
  const wanted = namespaces && new Set<string | undefined>(namespaces);
  const options: ListOptions = {
    fieldSelector,
    labelSelector: `!${INHERITED_LABEL}`,
    where: ({ metadata }) => wanted?.has(metadata.namespace) ?? true,
    metadataOnly: true,
    withoutManagedFields: true,
  };
  const list = (namespace?: string) =>
    cluster.list(kind, { ...options, namespace }).catch((error: unknown) => {
      // A configured kind whose CRD has gone must not freeze the hierarchy.
      if (isClusterError(error, 404)) return [];
      throw error;
    });
  if (!namespaces || namespaces.length > MANY_NAMESPACES) return list();
  return (await Promise.all(namespaces.map(list))).flat();
}

/** Those of `below` that one of `above` would replace. */
export function findOverwrites(
  { params, forest }: { params: Params; forest: Forest },
  rule: Rule,
  { above, below }: { above: readonly UnknownObject[]; below: readonly UnknownObject[] },
): Overwrite[] {
  const sourceAt = byAddress(above);
  return below.flatMap((victim) => {
    const { namespace = '', name = '' } = victim.metadata;
    const source = forest
      .ancestorsOf(namespace)
      .flatMap((ancestor) => sourceAt(ancestor, name) ?? [])
      .find((candidate) => reachOf(params, rule, candidate)?.(labelsOf(forest, namespace)));
    return source ? { source, victim } : [];
  });
}

const MOST_SHOWN = 20;

export function describeOverwrites(overwrites: readonly Overwrite[]): string {
  const shown = overwrites
    .map(
      ({ source, victim }) =>
        `${victim.kind} ${shortAddressOf(victim)} (from ${source.metadata.namespace})`,
    )
    .sort()
    .slice(0, MOST_SHOWN);
  const rest = overwrites.length - shown.length;
  return `would overwrite ${shown.join(', ')}${rest > 0 ? ` and ${rest} more` : ''}; rename or delete one of each pair, or limit the upper one with a propagate.hnc.x-k8s.io annotation`;
}
