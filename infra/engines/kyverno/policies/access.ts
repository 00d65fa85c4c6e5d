// What a policy's rules read, as permissions.
import { accessReviews, type Permission } from '../../../../shared/cluster/permissions.ts';
import { stringifyJson } from '../../../../shared/json/codec.ts';
import {
  ClusterRoleBinding,
  ConfigMap,
  Namespace,
  RoleBinding,
} from '../../../../shared/kubernetes/resources.ts';
import { asksForVersion } from '../../../../shared/kyverno/context/api-call.ts';
import { addressOf, splitUrlPath } from '../../../../shared/kyverno/context/url-path.ts';
import type { ApiCall, ContextEntry } from '../../../../shared/kyverno/model/context-entry.ts';
import { filtersOf, type LoadedPolicy } from '../../../../shared/kyverno/model/policy.ts';
import { actionsOf } from '../../../../shared/kyverno/validate/failure-action.ts';
import { isVariable } from '../../../../shared/kyverno/variables/template.ts';
import type { FolderParams } from '../../folder-params.ts';
import { entriesOf } from './entries.ts';

const UNKNOWN = Symbol('only known at run time');
const QUERY_KEYS = /^(labelSelector|fieldSelector|limit|resourceVersion)=/;

const nameOf = ({ group, plural }: Permission['resource']) => ({ group, plural });
const fixed = (text: unknown) =>
  typeof text === 'string' && !text.includes('{{') ? text : undefined;

/** For the rules that `policy` has. With `namespaceSelected`, their `match` needs no Namespace. */
export function accessOf(
  policy: LoadedPolicy,
  params: FolderParams,
  namespaceSelected = false,
): Permission[] {
  const { rules, exceptions } = policy;
  const matching = rules.flatMap(({ match }) => filtersOf(match));
  const others = [
    ...rules.map(({ exclude }) => exclude),
    ...exceptions.flatMap(({ match, exclude }) => [match, exclude]),
  ].flatMap(filtersOf);
  const needsNamespace =
    [...(namespaceSelected ? [] : matching), ...others].some(
      ({ resources }) => resources?.namespaceSelector,
    ) ||
    rules.some(({ validate }) =>
      actionsOf(policy, validate).overrides.some((each) => each.namespaceSelector),
    );
  const needsRoles =
    [...matching, ...others].some(
      ({ roles, clusterRoles }) => roles?.length || clusterRoles?.length,
    ) || /request\.(roles|clusterRoles)/.test(stringifyJson([rules, exceptions]));
  const all: Permission[] = [
    ...(needsNamespace ? [{ resource: nameOf(Namespace), verbs: ['get'] as const }] : []),
    ...(needsRoles ? [RoleBinding, ClusterRoleBinding] : []).map((each) => ({
      resource: nameOf(each),
      verbs: ['list'] as const,
    })),
    ...rules.flatMap(entriesOf).flatMap(({ entry }) => {
      const found = accessOfEntry(entry, params);
      return typeof found === 'string' ? [] : found;
    }),
  ];
  return [...new Map(all.map((permission) => [JSON.stringify(permission), permission])).values()];
}

/** Or else why the entry cannot be honoured. */
export function accessOfEntry(
  { configMap, apiCall }: ContextEntry,
  params: FolderParams,
): Permission[] | string {
  if (apiCall) return accessOfCall(apiCall, params);
  if (!configMap) return [];
  const name = fixed(configMap.name);
  const namespace = fixed(configMap.namespace || 'default');
  return [
    { resource: nameOf(ConfigMap), verbs: ['get'], namespace, names: name ? [name] : undefined },
  ];
}

function accessOfCall(
  { urlPath, method }: ApiCall,
  { reads }: FolderParams,
): Permission[] | string {
  if (method === 'POST') {
    return /^\/apis\/authorization\.k8s\.io\/v1\/subjectaccessreviews\/?$/.test(urlPath)
      ? [accessReviews]
      : 'admission never writes, so only a SubjectAccessReview can be posted; use GET';
  }
  // Any account may read the version, and a function gets an account only by declaring a read.
  if (asksForVersion(urlPath))
    return [{ resource: nameOf(Namespace), verbs: ['get'], names: ['default'] }];
  const { segments, parameters } = splitUrlPath(urlPath);
  if (!parameters.every(([first]) => typeof first === 'string' && QUERY_KEYS.test(first))) {
    return 'its query may have only labelSelector, fieldSelector and limit; remove the rest';
  }
  const names = segments.map((parts) => (parts.some(isVariable) ? UNKNOWN : parts.join('')));
  const address = addressOf(names);
  const { group, plural, subresource, name, namespace } = address ?? {};
  if (typeof group === 'string' && typeof plural === 'string' && subresource !== UNKNOWN) {
    const [only, verb] = [fixed(name), name ? 'get' : 'list'] as const;
    const resource = { group, plural, subresource };
    return [
      { resource, verbs: [verb], namespace: fixed(namespace), names: only ? [only] : undefined },
    ];
  }
  if (!names.includes(UNKNOWN))
    return `${urlPath} is not a path of objects; only those and /version can be read`;
  if (reads.length === 0)
    return 'the resource of its urlPath is only known at run time; list what it may be in params.reads';
  return reads.flatMap(({ group, resources }) =>
    resources.map((plural) => ({ resource: { group, plural }, verbs: ['get', 'list'] as const })),
  );
}
