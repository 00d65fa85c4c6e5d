import {
  AnyResource,
  defineMutator,
  Namespace,
  ownValue,
  type Permission,
  ServiceAccount,
} from '../../shared/index.ts';
import { isSameKind } from '../../shared/kubernetes/resource.ts';
import { ACCOUNT_PREFIX, byAccount, byPlace } from './filters.ts';
import { CREATED_BY, labelsToStamp, modelIn, namedModel } from './model.ts';
import { type Params, params } from './params.ts';

const OPT_OUT = 'model.juju.is/disable-webhook';
const ACCOUNT = new RegExp(`^${ACCOUNT_PREFIX}([^:]+):([^:]+)$`);

function accessFor({ namespace, labelVersion }: Params): Permission[] {
  const accounts: Permission = { resource: ServiceAccount, verbs: ['get'], namespace };
  if (labelVersion !== undefined) return [accounts];
  return [
    accounts,
    { resource: Namespace, verbs: ['get'], names: namespace ? [namespace] : undefined },
  ];
}

// Juju finds an application's objects by these labels when it removes the application.
export default defineMutator({
  description: "Labels what a Juju charm's service account creates or updates.",
  params,
  on: [AnyResource],
  operations: ['CREATE', 'UPDATE'],
  failurePolicy: 'Ignore',
  wantsSecrets: true,
  objectSelector: { matchExpressions: [{ key: OPT_OUT, operator: 'DoesNotExist' }] },
  matchConditions: byAccount,
  anyOf: byPlace,
  access: accessFor,
  ignoresFinalizers: true,
  async mutate({ object: { metadata }, request, params: given, cluster, skip }) {
    const { userInfo, kind, operation } = request;
    const [, namespace, name] = ACCOUNT.exec(userInfo.username) ?? [];
    if (!userInfo.uid || !namespace || !name || namespace !== (given.namespace ?? namespace)) {
      return skip("the requester is not one of the model's service accounts");
    }
    // The selector still matches the update that adds this label.
    if (ownValue(metadata.labels, OPT_OUT) !== undefined)
      return skip(`it has the label ${OPT_OUT}`);

    const [account, home] = await Promise.all([
      cluster.get(ServiceAccount, { namespace, name }),
      given.labelVersion === undefined ? cluster.get(Namespace, { name: namespace }) : undefined,
    ]);
    if (account?.metadata.uid !== userInfo.uid) return skip("the requester's account has gone");
    const { labels } = account.metadata;
    const application = labels?.['app.kubernetes.io/name'] ?? labels?.['juju-app'];
    if (!application) return skip("the requester's account names no application");
    const model = given.namespace ? namedModel(given, home) : modelIn(home?.metadata.labels);
    if (!model) return skip("the requester's namespace is no model's");

    // With the model's labels, a new Namespace would pass for that model's own.
    const isNewNamespace = operation === 'CREATE' && isSameKind(kind, Namespace);
    const stamped = isNewNamespace
      ? { [CREATED_BY]: application }
      : labelsToStamp(model, application, metadata.labels);
    metadata.labels = { ...metadata.labels, ...stamped };
  },
});
