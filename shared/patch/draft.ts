import { copyJson } from '../json/values.ts';

export interface Draft<T> {
  /** Free to edit: nothing done to it reaches the original. */
  readonly object: T;
  /** The edited object. It shares with the original each member that was never looked at. */
  result(): T;
}

const ORIGINAL = Symbol('original');

type Fields = Record<string, unknown>;

/**
 * Where objects keep their bulk. All drafts share these accessors, because V8 puts a fresh one in
 * its old generation, where it would keep the whole review alive until a full collection.
 */
const LARGE_MEMBERS = new Map(
  ['spec', 'status', 'data', 'binaryData'].map((key) => [key, copiedWhenRead(key)]),
);

function copiedWhenRead(key: string): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: Fields & { [ORIGINAL]: Fields }) {
      this[key] = copyJson(this[ORIGINAL][key]);
      return this[key];
    },
    set(value: unknown) {
      Object.defineProperty(this, key, { value, writable: true });
    },
  };
}

/**
 * Copies a large member only when it is read, so that labelling an object neither copies nor
 * compares its spec. Accessors and not a Proxy, which `structuredClone` would refuse.
 */
export function draftOf<T extends object>(original: T): Draft<T> {
  const members = Object.entries(original).filter(([, member]) => member !== undefined);
  const object = copyJson(Object.fromEntries(members.filter(([key]) => !LARGE_MEMBERS.has(key))));
  Object.defineProperty(object, ORIGINAL, { value: original });
  for (const [key] of members) {
    const accessors = LARGE_MEMBERS.get(key);
    if (accessors) Object.defineProperty(object, key, accessors);
  }
  const isUnread = (key: string) =>
    LARGE_MEMBERS.has(key) && Object.getOwnPropertyDescriptor(object, key)?.get !== undefined;
  const memberAt = (key: string): unknown => Reflect.get(isUnread(key) ? original : object, key);
  return {
    object: object as T,
    result: () => Object.fromEntries(Object.keys(object).map((key) => [key, memberAt(key)])) as T,
  };
}
