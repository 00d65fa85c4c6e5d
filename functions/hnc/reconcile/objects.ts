import {
  ConfigMap,
  isClusterError,
  RoleBinding,
  Secret,
  type UnknownObject,
} from '../../../shared/index.ts';
import { INHERITED_LABEL } from '../api/keys.ts';
import { isAlwaysPropagated, isSameResource, type Kind } from '../api/propagated-kinds.ts';
import { labelsOf } from '../forest/metadata.ts';
import { MANY_NAMESPACES } from '../forest/reader.ts';
import { addressOf, shortAddressOf } from '../forest/snapshot.ts';
import { copyOf, digestOf } from '../propagation/copy.ts';
import { isCopy, isUncopyable, reachOf } from '../propagation/eligibility.ts';
import { selectorForName } from '../propagation/overwrites.ts';
import { PAGE_SIZE, visitAll } from './lists.ts';
import type { Pass } from './pass.ts';
import { type Plan, type Stub, stubOf } from './plan.ts';

interface Write {
  readonly source: UnknownObject;
  readonly namespace: string;
  readonly stored?: Stub;
}

/** By address. */
type Copies = Map<string, { stub: Stub; digest?: string }>;

/** These have fields that cannot change, and nothing is lost by making one anew. */
const REPLACEABLE = [RoleBinding, Secret, ConfigMap];

/** Creates and updates a plan's copies, with one page of objects in memory. Rejects if a list fails. */
export async function writeCopies(pass: Pass, plan: Plan): Promise<void> {
  if (plan.destinations.size === 0) return;
  const copies = await readCopies(pass, plan);
  for await (const sources of pagesOfSources(pass, plan)) {
    const due = sources.flatMap((source) => writesFor(source, { pass, plan, copies }));
    await pass.each(due, (write) => writeCopy(pass, plan.rule.kind, write));
  }
}

function writeCopy(pass: Pass, kind: Kind, { source, namespace, stored }: Write) {
  const copy = copyOf(pass.params, source, namespace);
  const tell = (why: string) => {
    pass.notices.add(stored ?? copy, 'CannotUpdateObject', why);
    pass.notices.add(source, 'CannotPropagateObject', why);
  };
  if (!stored) return pass.create(kind, copy, { tell });
  const grave = isAlwaysPropagated(kind);
  return pass.write('update', stored, () => overwrite(pass, kind, stored, copy), { tell, grave });
}

async function readCopies(pass: Pass, { rule, selection }: Plan): Promise<Copies> {
  const { namespaces, name } = selection;
  const copies: Copies = new Map();
  const fieldSelector = name && selectorForName(name);
  const query = { namespaces, fieldSelector, labelSelector: INHERITED_LABEL };
  await visitAll(pass, rule.kind, query, (copy) => {
    copies.set(addressOf(copy), { stub: stubOf(copy), digest: digestOf(copy) });
  });
  return copies;
}

/** From the namespaces that have something to pass on. Past a few, one list is quicker. */
async function* pagesOfSources({ cluster }: Pass, { rule, selection, destinations }: Plan) {
  const query = {
    labelSelector: `!${INHERITED_LABEL}`,
    fieldSelector: selection.name && selectorForName(selection.name),
    pageSize: PAGE_SIZE,
    withoutManagedFields: true,
  };
  // The fewest sources first, so that if time runs out, it is the busiest namespace that waits.
  const origins = [...destinations]
    .sort(([, left], [, right]) => left.size - right.size)
    .map(([namespace]) => namespace);
  for (const namespace of origins.length > MANY_NAMESPACES ? [undefined] : origins) {
    yield* cluster.pages(rule.kind, { ...query, namespace });
  }
}

function writesFor(
  source: UnknownObject,
  { pass, plan, copies }: { pass: Pass; plan: Plan; copies: Copies },
): Write[] {
  const { namespace: origin = '', name = '' } = source.metadata;
  const destinations = plan.destinations.get(origin)?.get(name);
  if (!destinations || isCopy(source) || isUncopyable(plan.rule.kind, source)) return [];
  const digest = digestOf(copyOf(pass.params, source, origin));
  if (!digest) {
    const why = `cannot copy ${source.kind} ${shortAddressOf(source)}: it is nested too deeply`;
    pass.notices.add(source, 'CannotPropagateObject', why);
    pass.refused(why);
    return [];
  }
  const { forest } = plan.selection;
  // Asked again, since the source may have been limited after the plan was made.
  const reach = reachOf(pass.params, plan.rule, source);
  return destinations.flatMap(({ namespace, stored }) => {
    const present = copies.get(`${namespace}/${name}`);
    if (present?.digest === digest || !reach?.(labelsOf(forest, namespace))) return [];
    return { source, namespace, stored: present?.stub ?? stored };
  });
}

async function overwrite({ cluster }: Pass, kind: Kind, stored: Stub, copy: UnknownObject) {
  const { namespace, name = '', resourceVersion, uid } = stored.metadata;
  const query = { namespace, fieldSelector: selectorForName(name), metadataOnly: true };
  const [held] = stored.hasFinalizers ? await cluster.list(kind, query) : [];
  const finalizers = held?.metadata.finalizers;
  const metadata = { ...copy.metadata, resourceVersion, uid, finalizers };
  try {
    await cluster.update(kind, { ...copy, metadata });
  } catch (error) {
    const immutable =
      isClusterError(error, 422) && /is immutable|cannot change roleRef/.test(String(error.cause));
    if (!immutable || !REPLACEABLE.some((one) => isSameResource(one, kind))) throw error;
    await cluster.delete(kind, stored.metadata);
    await cluster.create(kind, copy);
  }
}
