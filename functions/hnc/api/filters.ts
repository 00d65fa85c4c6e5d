// Namespaces and RBAC are written all day, by `install` among others. These filters keep in the
// API server every write that HNC has nothing to say about, so that no outage can stop it.
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import {
  API_SERVER_USER,
  CONTROLLER_MANAGER_USER,
  CONTROLLER_USER_PREFIX,
} from '../../../shared/policy/unsent.ts';
import {
  COUNTER_NAME,
  DEPLOYMENT_LABEL,
  GROUP,
  INCLUDED_LABEL,
  INHERITED_LABEL,
  METADATA_FIELDS,
  type MetadataField,
  PER_NAMESPACE_MAPS,
} from './keys.ts';
import { fullName } from './kinds.ts';
import type { Params } from './params.ts';
import { kindsOf } from './propagated-kinds.ts';

type Side = 'object' | 'oldObject';

const mapOf = (side: Side, field: MetadataField) =>
  `(${side} != null && has(${side}.metadata.${field}) ? ${side}.metadata.${field} : {})`;

const hasLabel = (side: Side, key: string) => `'${key}' in ${mapOf(side, 'labels')}`;

const METADATA_CHANGED = METADATA_FIELDS.map(
  (field) => `${mapOf('object', field)} != ${mapOf('oldObject', field)}`,
).join(' || ');

const NAME = '(object != null ? object : oldObject).metadata.name';

const USER = 'request.userInfo.username';
const BY_CONTROLLER = `(${USER} == '${CONTROLLER_MANAGER_USER}' || ${USER}.startsWith('${CONTROLLER_USER_PREFIX}'))`;

const isApart = ({ excludedNamespaces }: Params) =>
  `${NAME} in ${JSON.stringify(excludedNamespaces)} || ${NAME}.startsWith('gatehouse-')`;

export function outsideExcluded({ excludedNamespaces: values }: Params): LabelSelector {
  if (values.length === 0) return {};
  return { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values }] };
}

export function notBypassed({ bypassGroup }: Params): MatchCondition[] {
  if (!bypassGroup) return [];
  const member = `has(request.userInfo.groups) && ${JSON.stringify(bypassGroup)} in request.userInfo.groups`;
  return [{ name: `${GROUP}/not-bypassed`, expression: `!(${member})` }];
}

/** A change to one of HNC's keys, or a namespace that may take part coming or going. */
export function concernsNamespace(params: Params): MatchCondition[] {
  const differs = (one: string, other: string) =>
    `${one}.exists(k, k.contains('${GROUP}/') && !(k in ${other} && ${other}[k] == ${one}[k]))`;
  const keyChanges = METADATA_FIELDS.flatMap((field) => [
    differs(mapOf('object', field), mapOf('oldObject', field)),
    differs(mapOf('oldObject', field), mapOf('object', field)),
  ]);
  const expression = [
    `(request.operation != 'UPDATE' && !(${isApart(params)}))`,
    ...keyChanges,
  ].join(' || ');
  return [{ name: `${GROUP}/concerned`, expression }, ...notBypassed(params)];
}

/** Any write to a copy, and a source whose destinations may have changed. */
export function concernsObject(params: Params): MatchCondition[] {
  const expression = [
    hasLabel('object', INHERITED_LABEL),
    hasLabel('oldObject', INHERITED_LABEL),
    `(object != null && !(${hasLabel('object', DEPLOYMENT_LABEL)}) && (oldObject == null || ${METADATA_CHANGED}))`,
  ].join(' || ');
  return [{ name: `${GROUP}/concerned`, expression }, ...notBypassed(params)];
}

/** Of namespaces, only one that may be excluded and is given the included label. */
export function concernsInclusion(params: Params): MatchCondition[] {
  const labelOf = (side: Side) => `${mapOf(side, 'labels')}['${INCLUDED_LABEL}']`;
  const isGiven = [
    hasLabel('object', INCLUDED_LABEL),
    `!(${hasLabel('oldObject', INCLUDED_LABEL)} && ${labelOf('oldObject')} == ${labelOf('object')})`,
    // The pattern is JavaScript's, which CEL may read otherwise.
    ...(params.includedNamespacePattern ? [] : [`(${isApart(params)})`]),
  ].join(' && ');
  const expression = `request.kind.kind != 'Namespace' || (${isGiven})`;
  return [{ name: `${GROUP}/concerned`, expression }, ...notBypassed(params)];
}

/** A namespace that comes or goes, or whose labels or annotations change. */
export const changesMetadata: MatchCondition = {
  name: `${GROUP}/concerned`,
  expression: `request.operation != 'UPDATE' || has(object.metadata.deletionTimestamp) || ${METADATA_CHANGED}`,
};

export const mayPropagate: MatchCondition = {
  name: `${GROUP}/concerned`,
  expression: `!(request.kind.kind == 'ConfigMap' && has(request.name) && request.name in ${JSON.stringify(PER_NAMESPACE_MAPS)})`,
};

/** The namespace controller deletes again and again what a finalizer holds, which stores nothing. */
export const notDeletedBefore: MatchCondition = {
  name: `${GROUP}/not-deleted-before`,
  expression: "request.operation != 'DELETE' || !has(oldObject.metadata.deletionTimestamp)",
};

export const isCounter: MatchCondition = {
  name: `${GROUP}/concerned`,
  expression: `${NAME} == '${COUNTER_NAME}'`,
};

/**
 * The API server charges a counter under its own name, also for a copy that it then refuses. If that
 * woke the job, the job would try the copy again, without end.
 */
export function notChargedForCopies(params: Params): MatchCondition {
  const copied = kindsOf(params).flatMap((kind) => [kind.plural, `count/${fullName(kind)}`]);
  const usedIn = (side: Side) =>
    `(has(${side}.status) && has(${side}.status.used) ? ${side}.status.used : {})`;
  const [now, before] = [usedIn('object'), usedIn('oldObject')];
  const otherChanges = `${now}.exists(k, !(k in ${JSON.stringify(copied)}) && !(k in ${before} && ${before}[k] == ${now}[k]))`;
  const expression = `${USER} != '${API_SERVER_USER}' || (request.operation == 'UPDATE' && ${otherChanges})`;
  return { name: `${GROUP}/not-for-copies`, expression };
}

/** Kubernetes' controllers release use and delete namespaces, and neither may wait for a call. */
export const concernsQuota: MatchCondition = {
  name: `${GROUP}/concerned`,
  expression: `request.kind.kind != 'ResourceQuota' || (${isCounter.expression} && !${BY_CONTROLLER})`,
};

/** Of deletions, only one by which a user takes a namespace from its parent. */
export function concernsHierarchy(params: Params): MatchCondition[] {
  const hasParent = 'has(oldObject.spec) && oldObject.spec != null && has(oldObject.spec.parent)';
  const expression = `request.operation != 'DELETE' || (${hasParent} && !${BY_CONTROLLER})`;
  const deletions = params.quotas ? [{ name: `${GROUP}/concerned`, expression }] : [];
  return [...deletions, ...notBypassed(params)];
}
