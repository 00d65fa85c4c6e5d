// What the API server sends: the writes of a model's accounts, in that model or outside any namespace.
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import type { Alternative } from '../../shared/policy/declaration.ts';
import { LEGACY_NAME, NAME } from './model.ts';
import type { Params } from './params.ts';

export const ACCOUNT_PREFIX = 'system:serviceaccount:';

const isFrom = (prefix: string) => `request.userInfo.username.startsWith(${prefix})`;
const IS_NAMESPACE = "request.kind.group == '' && request.kind.kind == 'Namespace'";
const NEW_NAMESPACE = `request.operation == 'CREATE' && ${IS_NAMESPACE}`;
const HAS_NAMESPACE = "has(request.namespace) && request.namespace != ''";

const only = (name: string, expression: string) => [{ name: `juju.is/${name}`, expression }];

/** No namespace selector holds back cluster-scoped objects, whoever writes them. */
export function byAccount({ namespace }: Params): MatchCondition[] {
  if (namespace) return only('model-account', isFrom(`'${ACCOUNT_PREFIX}${namespace}:'`));
  // Kubernetes' own controllers write Nodes and volumes all day.
  const controller = isFrom(`'${ACCOUNT_PREFIX}kube-system:'`);
  return only('model-account', `${isFrom(`'${ACCOUNT_PREFIX}'`)} && !${controller}`);
}

/** A selector takes a Namespace by its own labels, so a new one needs an entry without a selector. */
export function byPlace({ namespace }: Params): Alternative[] {
  if (namespace) {
    return [
      { namespaceSelector: { matchLabels: { [NAME_LABEL]: namespace } } },
      { matchConditions: only('new-namespace', NEW_NAMESPACE) },
    ];
  }
  const isOwn = isFrom(`'${ACCOUNT_PREFIX}' + request.namespace + ':'`);
  const matchConditions = only('own-namespace', `${HAS_NAMESPACE} && ${isOwn}`);
  const legacy = [
    { key: LEGACY_NAME, operator: 'Exists' },
    { key: NAME, operator: 'DoesNotExist' },
  ];
  const outside = `(${IS_NAMESPACE}) ? request.operation == 'CREATE' : !(${HAS_NAMESPACE})`;
  return [
    {
      namespaceSelector: { matchExpressions: [{ key: NAME, operator: 'Exists' }] },
      matchConditions,
    },
    { namespaceSelector: { matchExpressions: legacy }, matchConditions },
    { matchConditions: only('cluster-wide', outside) },
  ];
}
