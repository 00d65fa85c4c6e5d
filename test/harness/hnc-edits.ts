import fc from 'fast-check';
import {
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  SubnamespaceAnchor,
} from '../../functions/hnc/api/kinds.ts';
import { CounterStatus } from '../../functions/hnc/quota/counters.ts';
import { callApi, pathOf } from '../../shared/cluster/api.ts';
import { ConfigMap, Namespace, ResourceQuota, Role } from '../../shared/index.ts';
import { hierarchyOf, objectOf } from './hnc.ts';
import { changeOf } from './hnc-job.ts';

/** Edits choose among this many names, of which the first `PLANTED` are namespaces to begin with. */
export const NAMES = 7;
export const PLANTED = 4;

const entries = (variant) => (variant % 2 ? [{ key: 'team', value: `t${variant}` }] : undefined);
const sourceKind = (variant) => (variant % 2 ? Role : ConfigMap);
const sourceName = (variant) => (variant < 4 ? 'one' : 'two');

/** What users can do to namespace `a`, given another name `b` and a number below six. */
const EDITS = {
  move: ({ put }, a, b, variant) =>
    put(HierarchyConfiguration, hierarchyOf(a, { parent: b, labels: entries(variant) })),
  uproot: ({ put }, a) =>
    put(HierarchyConfiguration, hierarchyOf(a, { allowCascadingDeletion: true })),
  forget: ({ remove }, a) => remove(HierarchyConfiguration, { namespace: a, name: 'hierarchy' }),
  anchor: ({ put }, a, b, variant) =>
    put(SubnamespaceAnchor, {
      metadata: { namespace: a, name: b },
      spec: { labels: entries(variant) },
    }),
  async unanchor({ remove, any }, a) {
    await remove(SubnamespaceAnchor, await any(SubnamespaceAnchor, a));
  },
  label: ({ put }, a, _, variant) =>
    put(Namespace, { metadata: { name: a, labels: { env: variant % 2 ? 'dev' : 'prod' } } }),
  release: ({ patch }, a) =>
    patch(Namespace, { name: a }, { annotations: { 'hnc.x-k8s.io/subnamespace-of': null } }),
  terminate: ({ remove }, a) => remove(Namespace, { name: a }),
  erase: ({ erase }, a) => erase(a),
  source({ put }, a, b, variant) {
    const limits = [{ select: 'env=dev' }, { treeSelect: `!${b}` }][variant] ?? {};
    const annotations = Object.fromEntries(
      Object.entries(limits).map(([key, value]) => [`propagate.hnc.x-k8s.io/${key}`, value]),
    );
    const metadata = { namespace: a, name: sourceName(variant), labels: { from: b }, annotations };
    return put(sourceKind(variant), { metadata });
  },
  quota: ({ put }, a, _, variant) =>
    put(HierarchicalResourceQuota, {
      metadata: { namespace: a, name: sourceName(variant) },
      spec: { hard: { [variant % 2 ? 'pods' : 'services']: variant } },
    }),
  async unquota({ remove, any }, a, _, variant) {
    const kind = variant % 2 ? HierarchicalResourceQuota : ResourceQuota;
    await remove(kind, await any(kind, a));
  },
  use: ({ use }, a, _, variant) => use(a, { pods: variant, services: 1 }),
  async unsource({ remove, any }, a, _, variant) {
    await remove(sourceKind(variant), await any(sourceKind(variant), a));
  },
};

export const editsOf = (kinds, length) =>
  fc.array(
    fc.tuple(fc.constantFrom(...kinds), fc.nat(NAMES - 1), fc.nat(NAMES - 1), fc.nat(5)),
    length,
  );
export const BUILDING = ['move', 'anchor', 'anchor', 'source', 'source', 'uproot', 'quota'];
export const ANY = [...Object.keys(EDITS), 'move', 'source', 'use'];

/** Makes the edits among the namespaces `<prefix>-<number>`, and gives the changes that they are. */
export async function makeEdits({ cluster, bypass: client }, prefix, edits) {
  const changes = [];
  const note = (operation, resource, target) => changes.push(changeOf(operation, resource, target));
  const tools = {
    any: async (resource, namespace) => (await client.list(resource, { namespace }))[0]?.metadata,
    async put(resource, { metadata, ...rest }) {
      const operation = (await client.get(resource, metadata)) ? 'UPDATE' : 'CREATE';
      note(operation, resource, metadata);
      await client.apply(resource, objectOf(resource, metadata, rest), 'test');
    },
    async patch(resource, target, metadata) {
      await client.patch(resource, target, { metadata });
      note('UPDATE', resource, target);
    },
    async remove(resource, target) {
      if (!target || !(await client.get(resource, target))) return;
      await client.delete(resource, { namespace: target.namespace, name: target.name });
      note('DELETE', resource, target);
    },
    /** As the quota controller would. */
    async use(namespace, used) {
      const target = { namespace, name: 'hrq.hnc.x-k8s.io' };
      await client.patch(CounterStatus, target, { status: { used } });
      note('UPDATE', ResourceQuota, target);
    },
    /** As the namespace controller would, for a namespace that holds no anchor. */
    async erase(name) {
      if (await tools.any(SubnamespaceAnchor, name)) return;
      await tools.remove(Namespace, { name });
      await tools.remove(HierarchyConfiguration, { namespace: name, name: 'hierarchy' });
      await tools.remove(ResourceQuota, await tools.any(ResourceQuota, name));
      const stored = await client.get(Namespace, { name });
      if (!stored) return;
      await callApi(cluster.transport, AbortSignal.timeout(30_000), {
        method: 'PUT',
        path: pathOf({ ...Namespace, subresource: 'finalize' }, { name }),
        body: { ...stored, spec: {} },
      });
      note('UPDATE', Namespace, { name });
    },
  };
  for (const [edit, a, b, variant] of edits) {
    await EDITS[edit](tools, `${prefix}-${a}`, `${prefix}-${b}`, variant).catch((error) => {
      // The namespace is absent, or on its way out.
      if (![403, 404].includes(error.status)) throw error;
    });
  }
  return changes;
}
