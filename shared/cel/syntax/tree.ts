import type { Value } from '../values/value.ts';

/** `optional` marks `[?x]`, `{?key: x}` and `Object{?field: x}`. */
export interface Item {
  readonly value: Node;
  readonly optional: boolean;
}

export interface Member extends Item {
  readonly key: Node;
}

interface Shapes {
  literal: { value: Value };
  name: { name: string };
  /** `a.b` as well as `a[b]`. The key of the first is a literal, and `dotted` is set. */
  access: { operand: Node; key: Node; dotted: boolean; optional: boolean };
  has: { operand: Node; key: Node };
  /** An operator is a function named as `_+_`. A method's receiver is its first argument. */
  call: { name: string; isMethod: boolean; args: readonly Node[] };
  logic: { operator: '&&' | '||'; terms: readonly Node[] };
  choice: { condition: Node; ifTrue: Node; ifFalse: Node };
  list: { items: readonly Item[] };
  map: { members: readonly Member[] };
  struct: { type: string; members: readonly Member[] };
  /** `body` and `filter` see `names`, which stand for parts of `subject`. */
  macro: { macro: Macro; subject: Node; names: readonly string[]; filter?: Node; body: Node };
}

export type Macro =
  | 'all'
  | 'exists'
  | 'existsOne'
  | 'filter'
  | 'transformList'
  | 'transformMap'
  | 'transformMapEntry'
  | 'sortBy'
  | 'optMap'
  | 'optFlatMap'
  | 'bind';

/** `at` is the offset to report an error at. */
export type NodeOf<Is extends keyof Shapes> = Readonly<{ is: Is; at: number } & Shapes[Is]>;
export type Node = { [Is in keyof Shapes]: NodeOf<Is> }[keyof Shapes];

export function literalOf(node: Node | undefined): Value | undefined {
  return node?.is === 'literal' ? node.value : undefined;
}

/** `a.b.c` as text, if that is all that the node is, and it is short enough to name something. */
export function dottedName(node: Node, mostParts = 64): string | undefined {
  if (node.is === 'name') return node.name;
  if (node.is !== 'access' || !node.dotted || node.optional || mostParts === 0) return undefined;
  const prefix = dottedName(node.operand, mostParts - 1);
  return prefix && `${prefix}.${literalOf(node.key)}`;
}
