import { afterAll, beforeAll, expect, vi } from 'vitest';
import { HierarchyConfiguration, HNCConfiguration } from '../../functions/hnc/api/kinds.ts';
import { openKubeconfig } from '../../infra/operate/kubeconfig.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  CustomResourceDefinition,
  defineResource,
  Namespace,
  RoleBinding,
} from '../../shared/index.ts';
import { apiVersionOf } from '../../shared/kubernetes/resource.ts';
import { reviewFor } from '../../shared/review/request-for.ts';
import { startApiProxy } from './api-proxy.ts';
import { startCluster } from './cluster.ts';
import { serve } from './webhooks.ts';

export const ALLOWED = { code: 200 };
export const denied = (code, words) => ({ code, message: expect.stringContaining(words) });

/** `ALLOWED`, or the code and words of a webhook's denial. Any other failure throws. */
export const verdictOf = (write) =>
  write.then(
    () => ALLOWED,
    (error) => {
      const message = String(error.cause).split(' denied the request: ')[1];
      if (message === undefined) throw new Error(`${error.message}: ${error.cause}`);
      return { code: error.status, message };
    },
  );

export const objectOf = (resource, metadata, rest) => ({
  apiVersion: apiVersionOf(resource),
  kind: resource.kind,
  metadata,
  ...rest,
});

export const hierarchyOf = (namespace, spec) =>
  objectOf(HierarchyConfiguration, { namespace, name: 'hierarchy' }, { spec });

export const bindingOf = (metadata, user, role, kind = 'ClusterRole') => ({
  metadata,
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: role },
  subjects: [{ kind: 'User', name: user }],
});

/** A custom resource whose status is no subresource, so that webhooks see it change. */
export const Widget = defineResource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
});

const PARAMS = {
  resources: [
    { resource: 'secrets' },
    { resource: 'configmaps' },
    { group: Widget.group, resource: Widget.plural, kind: Widget.kind },
  ],
  bypassGroup: 'hnc-operators',
  managedLabels: ['team|tier', 'example\\.com/.*'],
  managedAnnotations: ['note'],
};

/**
 * Gives a suite a cluster with HNC installed, every function under its generated RBAC. Its clients:
 * - `admin` is judged, and an admin everywhere. `bypass` is not judged, and so can set up anything.
 * - `tenant` may write any hierarchy, but is an admin only where `appoint` says so.
 *
 * Passes are made by `reconcile` alone, unless `wake` is set. `fill` gets the cluster before the webhooks do.
 */
export function useHnc({ controllers, asServiceAccounts, params, wake, exemptions, fill } = {}) {
  const hnc = {};
  let made = 0;

  beforeAll(async () => {
    const users = { bypass: ['system:masters', 'hnc-operators'], tenant: ['tenants'] };
    const cluster = await startCluster({ users, controllers, asServiceAccounts });
    hnc.cluster = cluster;
    await defineWidgets(cluster);
    await fill?.(cluster);
    hnc.proxy = await startApiProxy(cluster);
    const entry = { sendSecrets: true, timeoutSeconds: 30, params: { ...PARAMS, ...params } };
    const { accountFor } = hnc.proxy;
    hnc.stack = await serve(
      { functions: { hnc: entry }, exemptions },
      { cluster, accountFor, wake },
    );
    for (const user of ['admin', ...Object.keys(users)]) {
      const kubeconfig = cluster.kubeconfigWith(`token-${user}`);
      hnc[user] = (await openKubeconfig({ kubeconfig })).client;
    }
    await grantRoles(hnc.admin);
  });
  afterAll(async () => {
    await hnc.stack?.close();
    await Promise.all([hnc.proxy?.close(), hnc.cluster?.stop()]);
  });

  const write = (client, namespace, spec) =>
    client.apply(HierarchyConfiguration, hierarchyOf(namespace, spec), 'test');

  return Object.assign(hnc, {
    /** `a>b>c, d` makes four namespaces, and gives their names by letter. `>` reads "parent of". */
    async plant(shape, metadata = {}) {
      const prefix = `t${made++}`;
      const names = Object.fromEntries(shape.match(/\w+/g).map((key) => [key, `${prefix}-${key}`]));
      for (const [key, name] of Object.entries(names)) {
        await hnc.bypass.create(Namespace, { metadata: { name, ...metadata[key] } });
      }
      for (const [, parent, child] of shape.matchAll(/(\w+)>(?=(\w+))/g)) {
        await write(hnc.bypass, names[child], { parent: names[parent] });
      }
      return names;
    },
    place: (namespace, spec, client = hnc.admin) => verdictOf(write(client, namespace, spec)),
    async appoint(...namespaces) {
      for (const namespace of namespaces) {
        const metadata = { namespace, name: `admin-${namespace}` };
        await hnc.bypass.create(RoleBinding, bindingOf(metadata, 'tenant', 'hierarchy-admin'));
        await untilTenantMay(hnc.admin, { namespace, verb: 'update' });
      }
    },
    /** Deletes an empty namespace, without waiting for a namespace controller. */
    async erase(name) {
      await hnc.bypass.delete(Namespace, { name });
      await callApi(hnc.cluster.transport, AbortSignal.timeout(30_000), {
        method: 'PUT',
        path: pathOf({ ...Namespace, subresource: 'finalize' }, { name }),
        body: { ...(await hnc.admin.get(Namespace, { name })), spec: {} },
      });
    },
    configure(resources, client = hnc.bypass) {
      const config = objectOf(HNCConfiguration, { name: 'config' }, { spec: { resources } });
      return verdictOf(client.apply(HNCConfiguration, config, 'test'));
    },
    /** Calls a function directly, with what an API server would have stopped before. */
    async ask(name, object, options) {
      const { body } = await hnc.stack.post(name, JSON.stringify(reviewFor(object, options)));
      return JSON.parse(body).response;
    },
    /** One pass of the job: the writes that it made, and its `error` if it failed. */
    async reconcile(intercept) {
      const pass = () => hnc.stack.runJob('hnc-reconcile').catch((error) => error.message);
      const { result: error, calls } = await hnc.proxy.during(pass, intercept);
      if (error && !intercept) throw new Error(error);
      return { error, writes: calls.filter(({ method }) => method !== 'GET') };
    },
  });
}

export function defineWidgets({ client }) {
  const { group, kind, plural, scope } = Widget;
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group, scope, names: { kind, plural }, versions };
  return client.create(CustomResourceDefinition, {
    metadata: { name: `${plural}.${group}` },
    spec,
  });
}

async function grantRoles(admin) {
  const roles = { 'hierarchy-admin': ['update'], 'hierarchy-writer': ['create', 'patch'] };
  for (const [name, verbs] of Object.entries(roles)) {
    const rules = [{ apiGroups: ['hnc.x-k8s.io'], resources: ['hierarchyconfigurations'], verbs }];
    await admin.create(ClusterRole, { metadata: { name }, rules });
  }
  await admin.create(
    ClusterRoleBinding,
    bindingOf({ name: 'tenant' }, 'tenant', 'hierarchy-writer'),
  );
  await untilTenantMay(admin, { verb: 'patch' });
}

function untilTenantMay(admin, action) {
  const attributes = { group: 'hnc.x-k8s.io', resource: 'hierarchyconfigurations', ...action };
  return vi.waitUntil(() => admin.can({ username: 'tenant', groups: [] }, attributes), 60_000);
}
