import { copyJson } from '../json/values.ts';

export interface Draft<T> {
  /** Free to edit: nothing done to it reaches the original. */
  readonly object: T;
  /** The edited object. It shares with the original each member that was never looked at. */
  result(): T;
}

const STATE = Symbol('state');

type Fields = Record<string, unknown>;

/** The copies are kept beside the draft and not in it, so that it can be frozen. */
interface Drafted {
  readonly [STATE]: { readonly original: Fields; readonly copies: Fields };
}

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
    get(this: Drafted) {
      const { original, copies } = this[STATE];
      if (!(key in copies)) copies[key] = copyJson(original[key]);
      return copies[key];
    },
    set(this: Drafted, value: unknown) {
      this[STATE].copies[key] = value;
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
  const copies: Fields = {};
  Object.defineProperty(object, STATE, { value: { original, copies } });
  for (const [key] of members) {
    const accessors = LARGE_MEMBERS.get(key);
    if (accessors) Object.defineProperty(object, key, accessors);
  }
  const isUnread = (key: string) =>
    LARGE_MEMBERS.has(key) &&
    !(key in copies) &&
    Object.getOwnPropertyDescriptor(object, key)?.get !== undefined;
  const memberAt = (key: string): unknown => Reflect.get(isUnread(key) ? original : object, key);
  return {
    object: object as T,
    result: () => Object.fromEntries(Object.keys(object).map((key) => [key, memberAt(key)])) as T,
  };
}
