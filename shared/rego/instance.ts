// One running Wasm module: its memory, and the calls into and out of it.
import { stringifyJson } from '../json/codec.ts';
import { type Address, type Memory, type Module, type OpaExports, wasm } from './abi.ts';
import { HOST_BUILTINS } from './builtins/all.ts';
import type { Libraries } from './builtins/libraries.ts';
import { type Builtin, type Evaluation, NoResult } from './builtins/operands.ts';
import { KeyOrder } from './key-order.ts';
import { ITERATE, idOf, REDIRECTS } from './redirects.ts';
import { parseValue, printValue, wellFormed } from './values/text.ts';
import type { Value } from './values/value.ts';

const PAGE_BYTES = 65_536;
/** Room for the constants of any module, which only costs once it is touched. */
const INITIAL_BYTES = 8 * 2 ** 20;
export const MAX_MEMORY_MB = 256;

/** Nearly every evaluation ends in this. */
const NO_VIOLATIONS = '{{"result":set()}}';
const NOTHING = parseValue(NO_VIOLATIONS);

const REDIRECTED = new Map(REDIRECTS.map((redirect) => [redirect.builtin, idOf(redirect)]));
const ITERATE_ID = REDIRECTED.get(ITERATE);

/** An evaluation that ended without a result. Its message never quotes the input. */
export class RegoError extends Error {}

export class Instance {
  /** The built-ins that `opa` left to the host. */
  readonly builtinNames: readonly string[];
  readonly #memory: Memory;
  readonly #exports: OpaExports;
  readonly #builtins = new Map<number, Builtin>();
  readonly #entrypoints: ReadonlyMap<string, number>;
  readonly #evaluation: Evaluation;
  readonly #keyOrder: KeyOrder;
  readonly #paths: { readonly review: Address; readonly parameters: Address };
  #bytes: Buffer;

  constructor(module: Module, library: Libraries) {
    this.#evaluation = { memo: new Map(), library };
    this.#memory = new wasm.Memory({
      initial: INITIAL_BYTES / PAGE_BYTES,
      maximum: (MAX_MEMORY_MB * 2 ** 20) / PAGE_BYTES,
    });
    this.#bytes = Buffer.from(this.#memory.buffer);
    const call = (id: number, _context: Address, ...operands: Address[]) =>
      this.#call(id, operands);
    const env = {
      memory: this.#memory,
      opa_abort: (message: Address) => abort(this.#textAt(message)),
      opa_println: () => undefined,
      ...Object.fromEntries([0, 1, 2, 3, 4].map((count) => [`opa_builtin${count}`, call])),
    };
    this.#exports = new wasm.Instance(module, { env }).exports;
    this.#keyOrder = new KeyOrder(this.#exports);
    this.#paths = { review: this.store(['review']), parameters: this.store(['parameters']) };
    this.#entrypoints = new Map(this.#table(this.#exports.entrypoints()));
    const asked = this.#table(this.#exports.builtins());
    this.builtinNames = asked.map(([name]) => name);
    for (const [name, id] of [...asked, ...REDIRECTED]) {
      const builtin = HOST_BUILTINS.get(name);
      if (builtin) this.#builtins.set(id, builtin);
      else if (name !== ITERATE) throw new RegoError(`the built-in ${name} is not supported`);
    }
  }

  /** Wasm's memory never shrinks, so this is the most that it has ever needed. */
  get size(): number {
    return this.#view().length;
  }

  get heapTop(): Address {
    return this.#exports.opa_heap_ptr_get();
  }

  /** Frees all that was made since the heap had that top. */
  resetHeap(top: Address): void {
    this.#exports.opa_heap_ptr_set(top);
  }

  store(json: unknown): Address {
    return this.#parse(wellFormed(stringifyJson(json)));
  }

  /** The `input` of a template, of values that are stored already. */
  inputOf(review: Address, parameters: Address): Address {
    const input = this.#parse('{}');
    const failed =
      this.#exports.opa_value_add_path(input, this.#paths.review, review) ||
      this.#exports.opa_value_add_path(input, this.#paths.parameters, parameters);
    if (failed) throw new RegoError('the input could not be put together');
    return input;
  }

  /** A set that holds `{"result": value}`, or nothing if the rule is undefined. */
  evaluate(entrypoint: string, input: Address, data: Address): Value {
    const id = this.#entrypoints.get(entrypoint);
    if (id === undefined) throw new RegoError(`the Rego has no entrypoint ${entrypoint}`);
    const opa = this.#exports;
    const context = opa.opa_eval_ctx_new();
    opa.opa_eval_ctx_set_entrypoint(context, id);
    opa.opa_eval_ctx_set_input(context, input);
    opa.opa_eval_ctx_set_data(context, data);
    if (this.#evaluation.memo.size > 0) this.#evaluation.memo.clear();
    this.#keyOrder.forget();
    opa.eval(context);
    const result = this.#dump(opa.opa_eval_ctx_get_result(context));
    return result === NO_VIOLATIONS ? NOTHING : parseValue(result);
  }

  #call(id: number, operands: Address[]): Address {
    if (id === ITERATE_ID) return this.#keyOrder.next(operands[0] ?? 0, operands[1] ?? 0);
    try {
      const values = operands.map((operand) => parseValue(this.#dump(operand)));
      const result = this.#builtins.get(id)?.apply(this.#evaluation, values);
      return result === undefined ? 0 : this.#parse(printValue(result));
    } catch (error) {
      if (error instanceof NoResult) return 0;
      throw error;
    }
  }

  #table(address: Address): [string, number][] {
    return Object.entries(JSON.parse(this.#dump(address)));
  }

  #parse(text: string): Address {
    const size = Buffer.byteLength(text);
    const address = this.#exports.opa_malloc(size);
    this.#view().write(text, address);
    const value = this.#exports.opa_value_parse(address, size);
    if (!value) throw new RegoError('a value could not be handed to Rego');
    this.#exports.opa_free(address);
    return value;
  }

  #dump(value: Address): string {
    const address = this.#exports.opa_value_dump(value);
    const text = this.#textAt(address);
    this.#exports.opa_free(address);
    return text;
  }

  #textAt(address: Address): string {
    const bytes = this.#view();
    return bytes.toString('utf8', address, bytes.indexOf(0, address));
  }

  #view(): Buffer {
    // Growing the memory empties the views of it.
    if (this.#bytes.length === 0) this.#bytes = Buffer.from(this.#memory.buffer);
    return this.#bytes;
  }
}

function abort(message: string): never {
  if (message.startsWith('opa_malloc')) {
    throw new RegoError(`the Rego needs more than ${MAX_MEMORY_MB} MB of memory`);
  }
  // The compiler names a file `template_<number>.<0, or 1 + the lib's index>.rego`.
  const place = (_: string, source: string, row: string) =>
    `${source === '0' ? 'rego' : `libs[${Number(source) - 1}]`}, line ${row}: `;
  throw new RegoError(message.replace(/^\S*\.(\d+)\.rego:(\d+):\d+: /, place));
}
