// Kyverno keeps a GlobalContextEntry in a cache. Here it is read when a rule uses it.
import type * as z from 'zod';
import { apiVersionOf } from '../../../../shared/kubernetes/resource.ts';
import type { ApiCall, ContextEntry } from '../../../../shared/kyverno/model/context-entry.ts';
import type { globalEntrySpec } from './schema.ts';

export type GlobalEntry = z.output<typeof globalEntrySpec>;

/** The call that a reference stands for. Its name may end in that of a projection. */
export function callFor(
  { name, jmesPath }: NonNullable<ContextEntry['globalReference']>,
  entries: ReadonlyMap<string, GlobalEntry>,
): ApiCall | undefined {
  const dot = entries.has(name) ? name.length : name.lastIndexOf('.');
  const entry = entries.get(name.slice(0, dot));
  const projection = entry?.projections.find((each) => each.name === name.slice(dot + 1));
  if (!entry || (dot < name.length && !projection)) return undefined;
  const { urlPath, method, data, jmesPath: own } = entry.apiCall ?? listOf(entry);
  const steps = [own, projection?.jmesPath, jmesPath].filter(Boolean).map((step) => `(${step})`);
  return { urlPath, method, data, jmesPath: steps.join(' | ') };
}

function listOf({ kubernetesResource }: GlobalEntry): ApiCall {
  const { group = '', version = '', resource, namespace } = kubernetesResource ?? {};
  const api = `/${group ? 'apis' : 'api'}/${apiVersionOf({ group, version })}`;
  return {
    urlPath: `${api}${namespace ? `/namespaces/${namespace}` : ''}/${resource}`,
    jmesPath: 'items',
  };
}
