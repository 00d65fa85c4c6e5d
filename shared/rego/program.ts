import type { Json } from '../json/values.ts';
import { type Address, type Module, wasm } from './abi.ts';
import { type Libraries, librariesIn } from './builtins/libraries.ts';
import { Instance, RegoError } from './instance.ts';
import { toJson } from './values/json.ts';
import { RegoObject, RegoSet, type Value } from './values/value.ts';

export { RegoError };

export const WASM_FILE = 'rego.wasm';

/** Past this much, the values of earlier evaluations make way for new ones. */
const KEPT_BYTES = 2 ** 20;
/** An instance that has grown past this is let go, which is the only way to give memory back. */
const LARGE_BYTES = 32 * 2 ** 20;
const EMPTY = {};

/**
 * Each of these is plain JSON, and is parsed once for as long as the same object is given: so give
 * all templates one `review`, and never edit an object that was given.
 */
export interface RegoInput {
  readonly review: object;
  /** @default {} */
  readonly parameters?: object;
  /** `{ inventory: { cluster, namespace } }`, for a template that reads it. */
  readonly data?: object;
}

/** An instance, and the values that it holds below the part of its heap that evaluations use. */
interface Session {
  readonly instance: Instance;
  readonly bottom: Address;
  stored: WeakMap<object, Address>;
}

/** The templates that `compileRego` compiled together. Nothing is loaded before the first call. */
export class RegoProgram {
  readonly #file: (name: string) => Uint8Array;
  readonly #libraries: Libraries;
  #module: Module | undefined;
  #idle: Session | undefined;

  constructor(file: (name: string) => Uint8Array) {
    this.#file = file;
    this.#libraries = librariesIn(file);
  }

  /**
   * The members of a template's `violation`, in Rego's order, with sets as lists. It throws a
   * `RegoError` if the evaluation fails, as when a rule has two values. It may be interrupted.
   */
  violations(entrypoint: string, { review, parameters = EMPTY, data = EMPTY }: RegoInput): Json[] {
    const session = this.#take(review);
    const { instance } = session;
    const members = [addressOf(session, review), addressOf(session, parameters)] as const;
    const base = addressOf(session, data);
    const top = instance.heapTop;
    const results = instance.evaluate(entrypoint, instance.inputOf(...members), base);
    instance.resetHeap(top);
    // Only now: after an abort or an interruption, an instance's stack and heap cannot be trusted.
    this.#idle = session;
    return violationsIn(results).map(toJson);
  }

  #take(review: object): Session {
    const session = this.#idle;
    this.#idle = undefined;
    if (session?.stored.has(review)) return session;
    if (session && session.instance.size <= LARGE_BYTES) {
      if (session.instance.heapTop - session.bottom > KEPT_BYTES) {
        session.instance.resetHeap(session.bottom);
        session.stored = new WeakMap();
      }
      return session;
    }
    this.#module ??= new wasm.Module(this.#file(WASM_FILE));
    const instance = new Instance(this.#module, this.#libraries);
    return { instance, bottom: instance.heapTop, stored: new WeakMap() };
  }
}

function addressOf({ instance, stored }: Session, json: object): Address {
  const known = stored.get(json);
  if (known) return known;
  const address = instance.store(json);
  stored.set(json, address);
  return address;
}

/** Gatekeeper asks for `violation[r]`, which gives a set's members, or any other value's keys. */
function violationsIn(results: Value): readonly Value[] {
  const [first] = results instanceof RegoSet ? results.items : [];
  const violation = first instanceof RegoObject ? first.get('result') : undefined;
  if (violation === undefined) return [];
  if (violation instanceof RegoSet) return violation.items;
  if (violation instanceof RegoObject) return violation.entries.map(([key]) => key);
  throw new RegoError('violation is not a set');
}
