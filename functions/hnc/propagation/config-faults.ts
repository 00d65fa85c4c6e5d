import { type ClusterReader, jsonEqual } from '../../../shared/index.ts';
import { type ConfigEntry, fullName } from '../api/kinds.ts';
import {
  isAlwaysPropagated,
  isSameResource,
  type Kind,
  resourceIn,
} from '../api/propagated-kinds.ts';

export interface ConfigFault {
  /** The position in `spec.resources`. */
  readonly index: number;
  readonly reason: 'MultipleConfigsForOneType' | 'ResourceNotFound' | 'ResourceNotAllowed';
  readonly message: string;
}

/** What keeps entries of an HNCConfiguration from taking effect, but for those that `stored` has. */
export async function findConfigFaults(
  cluster: ClusterReader,
  offered: readonly Kind[],
  entries: readonly ConfigEntry[],
  stored: readonly ConfigEntry[] = [],
): Promise<ConfigFault[]> {
  async function faultOf(entry: ConfigEntry, index: number): Promise<ConfigFault | undefined> {
    const resource = resourceIn(entry);
    const modesIn = (list: readonly ConfigEntry[]) =>
      list
        .filter((other) => isSameResource(resourceIn(other), resource))
        .map(({ mode }) => mode || 'Propagate');
    if (jsonEqual(modesIn(entries), modesIn(stored))) return undefined;
    const fault = (reason: ConfigFault['reason'], problem: string) => ({
      index,
      reason,
      message: `${JSON.stringify(fullName(resource))} ${problem}`,
    });
    if (isAlwaysPropagated(resource)) {
      return fault('MultipleConfigsForOneType', 'always propagates; remove this entry');
    }
    if (entries.slice(0, index).some((other) => isSameResource(resourceIn(other), resource))) {
      return fault('MultipleConfigsForOneType', 'is listed twice; remove one entry');
    }
    const kind = offered.find((one) => isSameResource(one, resource));
    const group = await cluster.discover(resource.group, kind?.version);
    const served = group.find((one) => isSameResource(one, resource));
    if (!served) {
      const version = kind ? ` in version ${kind.version}` : '';
      const problem = `is not a resource of this cluster${version}; check the group and the plural`;
      return fault('ResourceNotFound', problem);
    }
    if (served.scope === 'Cluster') {
      return fault('ResourceNotAllowed', 'is cluster-scoped; only namespaced kinds propagate');
    }
    if (served.kind === kind?.kind) return undefined;
    const problem = `is not among the kinds that may propagate; have it added to the param resources in gatehouse.yaml, with kind ${served.kind}`;
    return fault('ResourceNotAllowed', problem);
  }
  return (await Promise.all(entries.map(faultOf))).filter((fault) => fault !== undefined);
}
