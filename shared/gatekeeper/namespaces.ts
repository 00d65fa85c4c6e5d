import type { ClusterReader } from '../cluster/client.ts';
import type { Permission } from '../cluster/permissions.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { Namespace } from '../kubernetes/resources.ts';
import type { NamespaceReader } from './match.ts';

/** Gatekeeper is not called for anything in a namespace with this label. */
export const IGNORE_LABEL = 'admission.gatekeeper.sh/ignore';

export const READ_NAMESPACES: Permission = { resource: Namespace, verbs: ['get'] };

export function namespaceReader(cluster: ClusterReader): NamespaceReader {
  return async (name) => {
    const found = await cluster.get(Namespace, { name });
    if (!found) throw new Unavailable(`it needs the Namespace ${name}, which was not found`);
    return found;
  };
}
