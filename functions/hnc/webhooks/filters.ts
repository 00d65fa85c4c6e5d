// Namespaces and RBAC are written all day, by `install` among others. These filters keep in the
// API server every write that HNC has nothing to say about, so that no outage can stop it.
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { DEPLOYMENT_LABEL, GROUP, INHERITED_LABEL } from '../api/keys.ts';
import type { Params } from '../api/params.ts';
import { METADATA_FIELDS, type MetadataField } from '../forest/scope.ts';

type Side = 'object' | 'oldObject';

const mapOf = (side: Side, field: MetadataField) =>
  `(${side} != null && has(${side}.metadata.${field}) ? ${side}.metadata.${field} : {})`;

const hasLabel = (side: Side, key: string) => `'${key}' in ${mapOf(side, 'labels')}`;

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
  const name = '(object != null ? object : oldObject).metadata.name';
  const apart = `${name} in ${JSON.stringify(params.excludedNamespaces)} || ${name}.startsWith('gatehouse-')`;
  const expression = [`(request.operation != 'UPDATE' && !(${apart}))`, ...keyChanges].join(' || ');
  return [{ name: `${GROUP}/concerned`, expression }, ...notBypassed(params)];
}

/** Any write to a copy, and a source whose destinations may have changed. */
export function concernsObject(params: Params): MatchCondition[] {
  const metadataChanged = METADATA_FIELDS.map(
    (field) => `${mapOf('object', field)} != ${mapOf('oldObject', field)}`,
  );
  const expression = [
    hasLabel('object', INHERITED_LABEL),
    hasLabel('oldObject', INHERITED_LABEL),
    `(object != null && !(${hasLabel('object', DEPLOYMENT_LABEL)}) && (oldObject == null || ${metadataChanged.join(' || ')}))`,
  ].join(' || ');
  return [{ name: `${GROUP}/concerned`, expression }, ...notBypassed(params)];
}
