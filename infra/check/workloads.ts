import type { ObjectMeta, OwnerReference } from 'kubernetes-types/meta/v1.js';
import type { ClusterReader } from '../../shared/cluster/client.ts';
import {
  type GroupVersionKind,
  isSameKind,
  kindOf,
  type Resource,
} from '../../shared/kubernetes/resource.ts';
import {
  Job,
  Node,
  Pod,
  ReplicaSet,
  ReplicationController,
} from '../../shared/kubernetes/resources.ts';
import type { Workload } from '../report/format.ts';
import { keptIn } from '../report/kept-in.ts';

/** What stands between a Pod and the workload that a person wrote. */
const LINKS: readonly Resource[] = [ReplicaSet, Job, ReplicationController];

/**
 * Finds the workload of a Pod or of a link. Each kind of link is listed once, as metadata, when a
 * Pod first names one. If it cannot be, the Pod's own controller stands for its workload.
 */
export function workloadFinder(cluster: ClusterReader, namespace?: string) {
  const ownersByKind = new Map<Resource, Promise<Map<string | undefined, Workload>>>();

  async function ownersOf(link: Resource) {
    const byUid = new Map<string | undefined, Workload>();
    try {
      const options = { namespace, metadataOnly: true, outlastSnapshot: true };
      for await (const page of cluster.pages(link, options)) {
        for (const { metadata } of page) {
          const owner = controllerOf(metadata);
          if (owner) byUid.set(metadata.uid, { kind: owner.kind, name: owner.name });
        }
      }
    } catch {
      // No verdict depends on it.
    }
    return byUid;
  }

  return async (kind: GroupVersionKind, metadata: ObjectMeta): Promise<Workload | undefined> => {
    const owner = [Pod, ...LINKS].some((one) => isSameKind(one, kind)) && controllerOf(metadata);
    // A Node owns the mirrors of its static Pods, and is no workload.
    if (!owner || isSameKind(kindOf(owner), Node)) return undefined;
    const link = LINKS.find((one) => isSameKind(one, kindOf(owner)));
    const owners = link && (await keptIn(ownersByKind, link, () => ownersOf(link)));
    return owners?.get(owner.uid) ?? { kind: owner.kind, name: owner.name };
  };
}

function controllerOf({ ownerReferences }: ObjectMeta): OwnerReference | undefined {
  return ownerReferences?.find(({ controller }) => controller);
}
