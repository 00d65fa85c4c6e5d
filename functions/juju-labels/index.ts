import {
  AnyResource,
  defineMutator,
  Namespace,
  ownValue,
  type Permission,
  ServiceAccount,
} from '../../shared/index.ts';
import { detectVersion, labelsToStamp, type Model, modelParams } from './model.ts';

const OPT_OUT = 'model.juju.is/disable-webhook';

const accountPrefix = ({ namespace }: Model) => `system:serviceaccount:${namespace}:`;

function accessFor({ namespace, labelVersion }: Model): Permission[] {
  const accounts: Permission = { resource: ServiceAccount, verbs: ['get'], namespace };
  if (labelVersion !== undefined) return [accounts];
  return [accounts, { resource: Namespace, verbs: ['get'], names: [namespace] }];
}

// Juju finds an application's objects by these labels when it removes the application.
export default defineMutator({
  description: "Labels what a Juju charm's service account creates or updates.",
  params: modelParams,
  on: [AnyResource],
  operations: ['CREATE', 'UPDATE'],
  failurePolicy: 'Ignore',
  wantsSecrets: true,
  namespaceSelector: ({ namespace }) => ({
    matchLabels: { 'kubernetes.io/metadata.name': namespace },
  }),
  objectSelector: { matchExpressions: [{ key: OPT_OUT, operator: 'DoesNotExist' }] },
  // No namespace selector holds back cluster-scoped objects, whoever writes them.
  matchConditions: (model) => [
    {
      name: 'juju.is/model-account',
      expression: `request.userInfo.username.startsWith('${accountPrefix(model)}')`,
    },
  ],
  access: accessFor,
  ignoresFinalizers: true,
  async mutate({ object: { metadata }, request: { userInfo }, params: model, cluster, skip }) {
    const prefix = accountPrefix(model);
    if (!userInfo.uid || !userInfo.username.startsWith(prefix)) {
      return skip("the requester is not one of the model's service accounts");
    }
    // The selector still matches the update that adds this label.
    if (ownValue(metadata.labels, OPT_OUT) !== undefined)
      return skip(`it has the label ${OPT_OUT}`);

    const { namespace, labelVersion } = model;
    const [account, home] = await Promise.all([
      cluster.get(ServiceAccount, { namespace, name: userInfo.username.slice(prefix.length) }),
      labelVersion === undefined ? cluster.get(Namespace, { name: namespace }) : undefined,
    ]);
    if (account?.metadata.uid !== userInfo.uid) return skip("the requester's account has gone");
    const { labels } = account.metadata;
    const application = labels?.['app.kubernetes.io/name'] ?? labels?.['juju-app'];
    if (!application) return skip("the requester's account names no application");

    const version = labelVersion ?? detectVersion(model, home);
    metadata.labels = {
      ...metadata.labels,
      ...labelsToStamp(model, version, application, metadata.labels),
    };
  },
});
