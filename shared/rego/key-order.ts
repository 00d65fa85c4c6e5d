import type { Address, OpaExports } from './abi.ts';

/** Takes a module through the keys of objects and sets in Rego's order, as the interpreter goes. */
export class KeyOrder {
  readonly #opa: OpaExports;
  /** For each collection, the key that follows each key. The first follows 0. */
  readonly #successors = new Map<Address, Map<Address, Address>>();

  constructor(opa: OpaExports) {
    this.#opa = opa;
  }

  next(collection: Address, previous: Address): Address {
    const { unordered_iter: after } = this.#opa;
    if (previous !== 0) return this.#successors.get(collection)?.get(previous) ?? 0;
    // Anew for each pass, since the address may have gone to another collection.
    const first = after(collection, 0);
    if (first === 0 || after(collection, first) === 0) {
      this.#successors.delete(collection);
      return first;
    }
    const successors = this.#sorted(collection);
    this.#successors.set(collection, successors);
    return successors.get(0) ?? 0;
  }

  forget(): void {
    if (this.#successors.size > 0) this.#successors.clear();
  }

  #sorted(collection: Address): Map<Address, Address> {
    const { unordered_iter: after, value_compare: compare } = this.#opa;
    const keys: Address[] = [];
    for (let key = after(collection, 0); key !== 0; key = after(collection, key)) keys.push(key);
    return new Map(keys.sort(compare).map((key, at) => [keys[at - 1] ?? 0, key]));
  }
}
