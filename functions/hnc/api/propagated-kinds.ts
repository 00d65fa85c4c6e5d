import {
  ConfigMap,
  CronJob,
  DaemonSet,
  Deployment,
  defineResource,
  Ingress,
  NetworkPolicy,
  type Resource,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
  StatefulSet,
  type UnknownObject,
} from '../../../shared/index.ts';
import { type Config, type ConfigEntry, fullName, type Mode } from './kinds.ts';

export type Kind = Resource<UnknownObject>;

/** A kind, and how it propagates. */
export interface Rule {
  readonly kind: Kind;
  readonly mode: Mode;
}

type Named = Pick<Resource, 'group' | 'plural'>;

interface Offer {
  readonly resources: readonly {
    group: string;
    resource: string;
    version: string;
    kind?: string;
  }[];
}

const ALWAYS_PROPAGATED = [Role, RoleBinding] as Kind[];

const WELL_KNOWN = [
  ...[ConfigMap, Secret, ServiceAccount, NetworkPolicy, Ingress],
  ...[Deployment, DaemonSet, StatefulSet, CronJob],
  { group: '', plural: 'limitranges', kind: 'LimitRange' },
  { group: '', plural: 'resourcequotas', kind: 'ResourceQuota' },
  { group: 'policy', plural: 'poddisruptionbudgets', kind: 'PodDisruptionBudget' },
];

export function isSameResource(left: Named, right: Named): boolean {
  return fullName(left) === fullName(right);
}

export function resourceIn({ group = '', resource }: ConfigEntry): Named {
  return { group, plural: resource };
}

export function isAlwaysPropagated(resource: Named): boolean {
  return ALWAYS_PROPAGATED.some((kind) => isSameResource(kind, resource));
}

export function wellKnownKind(resource: Named): string | undefined {
  return WELL_KNOWN.find((known) => isSameResource(known, resource))?.kind;
}

/** Every kind that may propagate. Webhook rules and RBAC exist for these alone. */
export function kindsOf({ resources }: Offer): Kind[] {
  const offered = resources.map(({ group, version, resource: plural, kind }) =>
    defineResource({
      group,
      version,
      plural,
      kind: wellKnownKind({ group, plural }) ?? kind ?? '',
    }),
  );
  return [...ALWAYS_PROPAGATED, ...offered];
}

/** Of two entries for one kind, the first counts. */
export function ruleFor(kind: Kind, config: Config | undefined): Rule {
  if (isAlwaysPropagated(kind)) return { kind, mode: 'Propagate' };
  const entry = config?.spec?.resources?.find((one) => isSameResource(resourceIn(one), kind));
  return { kind, mode: entry ? entry.mode || 'Propagate' : 'Ignore' };
}

export function propagates({ mode }: Rule): boolean {
  return mode === 'Propagate' || mode === 'AllowPropagate';
}
