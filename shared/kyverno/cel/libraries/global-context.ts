// `globalContext.Get`. Kyverno answers it from a cache, and here it reads the cluster.
import { fail, type Library, method, OpaqueType, type Value } from '../../../cel/index.ts';
import { ownValue } from '../../../json/values.ts';
import { search } from '../../jmespath/query.ts';
import { RuleError } from '../../model/result.ts';
import { type Reader, type ResourceType, served } from './resource.ts';
import { spellingsOf } from './spellings.ts';

/** A GlobalContextEntry. */
export interface GlobalEntry {
  /** JMESPath, by name. */
  readonly projections: Readonly<Record<string, string>>;
  readonly read: ResourceType & {
    readonly namespace?: string;
    readonly name?: string;
    readonly labelSelector?: string;
    readonly fieldSelector?: string;
    /** An `apiCall` gives a List, and a `kubernetesResource` only its items. */
    readonly asList?: boolean;
  };
}

interface Entries extends Pick<Reader, 'cluster' | 'onRead'> {
  readonly entries: Readonly<Record<string, GlobalEntry>>;
}

export const GLOBAL_CONTEXT = new OpaqueType<Entries>('kyverno.globalcontext');

async function contentOf({ read }: GlobalEntry, { cluster, onRead }: Entries): Promise<unknown> {
  const { apiVersion, namespace, name, labelSelector, fieldSelector, asList } = read;
  const resource = await served(cluster, read);
  if (name !== undefined) {
    const found = await cluster.get(resource, { name, namespace });
    onRead(resource, found ? [found] : [], name);
    return found ?? fail(`${resource.plural} ${JSON.stringify(name)} not found`);
  }
  const items = await cluster.list(resource, { namespace, labelSelector, fieldSelector });
  onRead(resource, items);
  return asList ? { apiVersion, kind: `${resource.kind}List`, metadata: {}, items } : items;
}

async function projected(all: Entries, name: string, projection: string) {
  const entry = ownValue(all.entries, name) ?? fail(`there is no GlobalContextEntry ${name}`);
  const content = await contentOf(entry, all);
  if (projection === '') return content;
  const query = ownValue(entry.projections, projection);
  try {
    return search(query ?? fail(`${name} has no projection ${projection}`), content);
  } catch (error) {
    if (error instanceof RuleError) fail(error.message);
    throw error;
  }
}

export const globalContext: Library = [['string'] as const, ['string', 'string'] as const].flatMap(
  (params) =>
    spellingsOf(
      method('Get', [GLOBAL_CONTEXT, ...params], 'dyn', ([{ value }, name, projection = ''], run) =>
        run.lookup(
          JSON.stringify(['global', name, projection]),
          () => projected(value, name, projection) as Promise<Value>,
        ),
      ),
    ),
);
