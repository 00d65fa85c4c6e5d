import { accessReviews, type Permission } from '../../../shared/index.ts';
import { CONFIG_NAME, HNCConfiguration } from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { kindsOf, propagates, ruleFor } from '../api/propagated-kinds.ts';
import type { Node } from '../forest/node.ts';
import { forestAccess } from '../forest/reader.ts';
import { HELM_RELEASE, reachOf } from '../propagation/eligibility.ts';
import {
  describeOverwrites,
  findOverwrites,
  listSources,
  type Overwrite,
  sourceAccess,
} from '../propagation/overwrites.ts';
import { findMissingAuthority } from './authority.ts';
import type { Review } from './review.ts';

interface Move {
  /** The field that asks for it. */
  readonly field: string;
  /** The namespace as it would be afterwards. */
  readonly moved: Node;
  readonly from?: string;
  readonly to?: string;
}

export function moveAccess(params: Params): Permission[] {
  return [...forestAccess, ...sourceAccess(params), accessReviews];
}

/** A change of parent must make no cycle, overwrite nothing, and come from the right admins. */
export async function judgeMove(review: Review, move: Move): Promise<void> {
  const { reader, deny } = review;
  const { field, moved, from, to } = move;
  await Promise.all([reader.readChain(from), reader.readChain(to)]);
  const { forest } = reader;
  const chain = to ? forest.chainOf(to) : [];
  if (chain.includes(moved.name)) {
    const loop = [...chain.slice(chain.lastIndexOf(moved.name)), moved.name].join(' > ');
    const message = `${JSON.stringify(to)} would close the cycle ${loop}; choose a parent outside the subtree of ${moved.name}`;
    return deny(field, message, { code: 409 });
  }
  const [overwrites, missingAuthority] = await Promise.all([
    to ? overwritesOf(review, moved) : [],
    findMissingAuthority(review, forest, move),
  ]);
  if (overwrites.length > 0) {
    deny(field, `${JSON.stringify(to)} ${describeOverwrites(overwrites)}`, { code: 409 });
  }
  if (missingAuthority) deny(field, missingAuthority, { code: 401 });
}

async function overwritesOf({ reader, cluster, params }: Review, moved: Node) {
  const config =
    params.resources.length > 0
      ? await cluster.get(HNCConfiguration, { name: CONFIG_NAME })
      : undefined;
  const rules = kindsOf(params)
    .map((kind) => ruleFor(kind, config))
    .filter(propagates);
  const ancestors = reader.forest.with(moved).ancestorsOf(moved.name);
  const query = { namespaces: ancestors, withoutSecretTypes: [HELM_RELEASE] };
  const offers = await Promise.all(
    rules.map(async (rule) => {
      const sources = await listSources(cluster, rule.kind, query);
      return { rule, above: sources.filter((source) => reachOf(params, rule, source)) };
    }),
  );
  const arriving = offers.filter(({ above }) => above.length > 0);
  if (arriving.length === 0) return [];

  await reader.readBelow(moved.name);
  const forest = reader.forest.with(moved);
  const namespaces = [moved.name, ...forest.descendantsOf(moved.name)];
  const found = await Promise.all(
    arriving.map(async ({ rule, above }): Promise<Overwrite[]> => {
      const below = await listSources(cluster, rule.kind, { namespaces });
      return findOverwrites({ params, forest }, rule, { above, below });
    }),
  );
  return found.flat();
}
