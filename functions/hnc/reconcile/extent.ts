import type { Anchor } from '../api/kinds.ts';
import type { Kind } from '../api/propagated-kinds.ts';
import { Forest } from '../forest/forest.ts';
import type { Node } from '../forest/node.ts';
import { type Focus, isOf } from './focus.ts';

/** RBAC's names have no limit, and a longer one may not fit in a URL. */
const LONGEST_SELECTED = 253;

/** The copies of one kind that a pass looks at. */
export interface Selection {
  /** Holds `namespaces` and their ancestors. */
  readonly forest: Forest;
  /** @default all */
  readonly namespaces?: ReadonlySet<string>;
  /** @default all */
  readonly name?: string;
}

export function subtreesOf(forest: Forest, tops: Iterable<string>): Set<string> {
  const members = new Set(tops);
  for (const member of members) for (const child of forest.childrenOf(member)) members.add(child);
  return members;
}

/**
 * What a pass may write. With a focus the forest is a part of the whole, and only within this
 * extent is it known well enough. Without one, the extent is everything.
 */
export class Extent {
  readonly forest: Forest;
  readonly focus?: Focus;
  readonly #whole: ReadonlySet<string>;

  constructor(forest: Forest, focus: Focus | undefined) {
    this.forest = forest;
    this.focus = focus;
    this.#whole = subtreesOf(forest, focus?.places ?? []);
  }

  /** Whether everything in the namespace is brought up to date. */
  covers(name: string): boolean {
    return !this.focus || this.#whole.has(name);
  }

  coversHierarchy(name: string): boolean {
    return this.covers(name) || Boolean(this.focus?.parents.has(name));
  }

  coversAnchor({ metadata: { namespace = '', name = '' } }: Anchor): boolean {
    return this.covers(namespace) || (this.covers(name) && this.coversHierarchy(namespace));
  }

  /** Sorted. A child that was not read is taken to be where the last pass found it. */
  childrenOf({ name, hierarchy }: Node): string[] {
    const recorded = this.covers(name) ? [] : (hierarchy?.status?.children ?? []);
    const unread = recorded.filter((child) => !this.covers(child) && !this.forest.get(child));
    return [...unread, ...this.forest.childrenOf(name)].sort();
  }

  /** Nothing if no copy of this kind can have been affected. */
  selectionOf(kind: Kind): Selection | undefined {
    const { forest, focus } = this;
    if (!focus) return { forest };
    const changed = focus.objects.filter((change) => isOf(change, kind));
    const tops = [...focus.places, ...changed.map(({ namespace }) => namespace)];
    const namespaces = new Set([...subtreesOf(forest, tops)].filter((one) => forest.get(one)));
    if (namespaces.size === 0) return undefined;
    const needed = new Set([...namespaces].flatMap((one) => forest.chainOf(one)));
    const [name = '', another] = new Set(changed.map((change) => change.name));
    const alone = focus.places.size === 0 && another === undefined;
    return {
      forest: new Forest(
        forest.scope,
        forest.nodes.filter((node) => needed.has(node.name)),
      ),
      namespaces,
      name: (alone && name.length <= LONGEST_SELECTED && name) || undefined,
    };
  }
}
