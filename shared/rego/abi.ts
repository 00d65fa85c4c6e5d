// OPA's Wasm ABI, version 1.2, and the part of the WebAssembly API that Node's types leave out.

/** Of a value or a text in the module's memory. 0 stands for undefined. */
export type Address = number;

export interface OpaExports {
  builtins(): Address;
  entrypoints(): Address;
  eval(context: Address): number;
  opa_eval_ctx_new(): Address;
  opa_eval_ctx_set_input(context: Address, input: Address): void;
  opa_eval_ctx_set_data(context: Address, data: Address): void;
  opa_eval_ctx_set_entrypoint(context: Address, entrypoint: number): void;
  opa_eval_ctx_get_result(context: Address): Address;
  opa_malloc(size: number): Address;
  opa_free(text: Address): void;
  opa_value_parse(text: Address, size: number): Address;
  opa_value_dump(value: Address): Address;
  opa_value_add_path(base: Address, path: Address, value: Address): number;
  opa_heap_ptr_get(): Address;
  opa_heap_ptr_set(top: Address): void;
  /** These two are not OPA's exports: see `ADDED_EXPORTS`. */
  unordered_iter(collection: Address, previous: Address): Address;
  value_compare(left: Address, right: Address): number;
}

export interface Memory {
  readonly buffer: ArrayBuffer;
}

export declare const compiled: unique symbol;
export type Module = { readonly [compiled]: true };

interface WebAssemblyApi {
  Module: { new (bytes: Uint8Array): Module; imports(module: Module): { kind: string }[] };
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
  Instance: new (module: Module, imports: object) => { readonly exports: OpaExports };
}

export const wasm = (globalThis as unknown as { WebAssembly: WebAssemblyApi }).WebAssembly;
