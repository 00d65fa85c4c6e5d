// Rego's values as the host's built-ins see them. Unlike JSON they have sets, keys of any type and
// numbers of any size.

export type Value = null | boolean | string | RegoNumber | Value[] | RegoSet | RegoObject;

export class RegoNumber {
  /** As it was written, in JSON's syntax. */
  readonly text: string;

  constructor(number: string | number | bigint) {
    this.text = String(number);
  }

  /** Nothing, unless it is written as an integer. */
  get integer(): bigint | undefined {
    return /^-?\d+$/.test(this.text) ? BigInt(this.text) : undefined;
  }
}

export class RegoSet {
  /** In Rego's order. */
  readonly items: readonly Value[];

  constructor(items: Iterable<Value>) {
    this.items = distinct([...items], (item) => item);
  }

  has(item: Value): boolean {
    return search(this.items, item, (each) => each) !== undefined;
  }
}

export type Entry = readonly [key: Value, value: Value];

export class RegoObject {
  /** In the order of their keys. */
  readonly entries: readonly Entry[];

  /** Of two entries with one key, the later stays. */
  constructor(entries: Iterable<Entry>) {
    this.entries = distinct([...entries], ([key]) => key);
  }

  get(key: Value): Value | undefined {
    return search(this.entries, key, ([each]) => each)?.[1];
  }
}

function distinct<T>(items: T[], keyOf: (item: T) => Value): T[] {
  const order = (left: T, right: T) => compare(keyOf(left), keyOf(right));
  return items
    .sort(order)
    .filter((item, at) => at + 1 === items.length || order(item, items[at + 1] as T) !== 0);
}

function search<T>(sorted: readonly T[], key: Value, keyOf: (item: T) => Value): T | undefined {
  for (let low = 0, high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    const item = sorted[middle] as T;
    const order = compare(keyOf(item), key);
    if (order === 0) return item;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return undefined;
}

/** Rego's order: null, booleans, numbers, strings, arrays, objects, sets. */
export function compare(left: Value, right: Value): number {
  if (typeof left === 'string' && typeof right === 'string') return compareTexts(left, right);
  if (left instanceof RegoNumber && right instanceof RegoNumber) return compareNumbers(left, right);
  const byType = rankOf(left) - rankOf(right);
  if (byType !== 0) return byType;
  const [ours, theirs] = [membersOf(left), membersOf(right)];
  for (let at = 0; at < Math.min(ours.length, theirs.length); at++) {
    const order = compare(ours[at] ?? null, theirs[at] ?? null);
    if (order !== 0) return order;
  }
  return ours.length - theirs.length;
}

function rankOf(value: Value): number {
  if (value === null) return 0;
  if (typeof value === 'boolean') return value ? 2 : 1;
  if (value instanceof RegoNumber) return 3;
  if (typeof value === 'string') return 4;
  if (Array.isArray(value)) return 5;
  return value instanceof RegoObject ? 6 : 7;
}

function membersOf(value: Value): readonly Value[] {
  if (value instanceof RegoObject) return value.entries.flat();
  if (value instanceof RegoSet) return value.items;
  return Array.isArray(value) ? value : [];
}

/** By code point, as Go compares UTF-8. JavaScript's own order differs past U+FFFF. */
function compareTexts(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

function compareNumbers(left: RegoNumber, right: RegoNumber): number {
  const [ours, theirs] = [left.integer ?? Number(left.text), right.integer ?? Number(right.text)];
  return ours < theirs ? -1 : Number(ours > theirs);
}
