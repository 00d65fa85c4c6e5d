import {
  ConfigMap,
  isClusterError,
  RoleBinding,
  Secret,
  type UnknownObject,
} from '../../../shared/index.ts';
import { INHERITED_LABEL } from '../api/keys.ts';
import { isSameResource, type Kind } from '../api/propagated-kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { labelsOf } from '../forest/metadata.ts';
import { MANY_NAMESPACES } from '../forest/reader.ts';
import { addressOf, shortAddressOf } from '../forest/snapshot.ts';
import { copyOf, digestOf } from '../propagation/copy.ts';
import { isCopy, isUncopyable, reachOf } from '../propagation/eligibility.ts';
import { selectorForName } from '../propagation/overwrites.ts';
import type { Pass } from './pass.ts';
import { PAGE_SIZE, type Plan, type Stub, stubOf } from './plan.ts';

interface Write {
  readonly source: UnknownObject;
  readonly namespace: string;
  readonly stored?: Stub;
}

/** By address. */
type Copies = Map<string, { stub: Stub; digest?: string }>;

/** These have fields that cannot change, and nothing is lost by making one anew. */
const REPLACEABLE = [RoleBinding, Secret, ConfigMap];

const WHOLE = { pageSize: PAGE_SIZE, withoutManagedFields: true };

/** Creates and updates a plan's copies, with one page of objects in memory. Rejects if a list fails. */
export async function writeCopies(pass: Pass, forest: Forest, plan: Plan): Promise<void> {
  if (plan.destinations.size === 0) return;
  const { kind } = plan.rule;
  const copies = await readCopies(pass, kind);
  for await (const sources of pagesOfSources(pass, plan)) {
    const due = sources.flatMap((source) => writesFor(source, { pass, forest, plan, copies }));
    await pass.each(due, ({ source, namespace, stored }) => {
      const copy = copyOf(source, namespace);
      return stored
        ? pass.write('update', stored, () => overwrite(pass, kind, stored, copy))
        : pass.create(kind, copy);
    });
  }
}

async function readCopies({ cluster }: Pass, kind: Kind): Promise<Copies> {
  const copies: Copies = new Map();
  for await (const page of cluster.pages(kind, { ...WHOLE, labelSelector: INHERITED_LABEL })) {
    for (const copy of page) {
      copies.set(addressOf(copy), { stub: stubOf(copy), digest: digestOf(copy) });
    }
  }
  return copies;
}

/** From the namespaces that have something to pass on. Past a few, one list is quicker. */
async function* pagesOfSources({ cluster }: Pass, { rule, destinations }: Plan) {
  // The fewest sources first, so that if time runs out, it is the busiest namespace that waits.
  const origins = [...destinations]
    .sort(([, left], [, right]) => left.size - right.size)
    .map(([namespace]) => namespace);
  for (const namespace of origins.length > MANY_NAMESPACES ? [undefined] : origins) {
    yield* cluster.pages(rule.kind, { ...WHOLE, namespace, labelSelector: `!${INHERITED_LABEL}` });
  }
}

function writesFor(
  source: UnknownObject,
  { pass, forest, plan, copies }: { pass: Pass; forest: Forest; plan: Plan; copies: Copies },
): Write[] {
  const { namespace: origin = '', name = '' } = source.metadata;
  const destinations = plan.destinations.get(origin)?.get(name);
  if (!destinations || isCopy(source) || isUncopyable(plan.rule.kind, source)) return [];
  const digest = digestOf(copyOf(source, origin));
  if (!digest) {
    pass.fail(
      `copy ${source.kind} ${shortAddressOf(source)}`,
      new Error('it is nested too deeply'),
    );
    return [];
  }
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
