// Makes the functions that shared/rego/redirects.ts lists call the host. Each keeps its index and
// gets a new body, and its old body becomes a new function at the end, so no call has to change.
import { wasm } from '../../shared/rego/abi.ts';
import {
  ADDED_EXPORTS,
  ITERATE,
  idOf,
  REDIRECTS,
  type Redirect,
  TYPES,
} from '../../shared/rego/redirects.ts';
import {
  functionIndexes,
  Reader,
  SECTION,
  type Section,
  sectionsOf,
  signed,
  sized,
  unsigned,
  vector,
  withSections,
} from './wasm-binary.ts';

const OP = {
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  call: 0x10,
  local: 0x20,
  constant: 0x41,
  and: 0x71,
  shiftRight: 0x76,
};
const I32 = 0x7f;
const NO_LOCALS = 0;
const EXPORTED_FUNCTION = 0;

export function withRedirects(module: Uint8Array): Buffer {
  const sections = sectionsOf(module);
  const indexes = functionIndexes(sections);
  const indexOf = (name: string) => indexes.get(name) ?? unfamiliar(name);
  const section = (id: number) =>
    sections.find((each) => each.id === id) ?? unfamiliar(`section ${id}`);
  const imported = wasm.Module.imports(new wasm.Module(module)).filter(
    ({ kind }) => kind === 'function',
  ).length;
  const types = new Reader(section(SECTION.function).content).vector((reader) => reader.number());
  const bodies = new Reader(section(SECTION.code).content).vector((reader) => reader.sized());

  addExport(section(SECTION.export), ADDED_EXPORTS.compare, indexOf('opa_value_compare'));
  // `opa` takes the names off the functions that the Rego cannot reach.
  for (const redirect of REDIRECTS.filter(
    ({ symbol, builtin }) => builtin === ITERATE || indexes.has(symbol),
  )) {
    const at = indexOf(redirect.symbol) - imported;
    const original = imported + bodies.length;
    types.push(types[at] ?? unfamiliar(redirect.symbol));
    bodies.push(...bodies.splice(at, 1, dispatcher(redirect, original, indexOf)));
    if (redirect.builtin === ITERATE)
      addExport(section(SECTION.export), ADDED_EXPORTS.iterate, original);
  }
  section(SECTION.function).content = vector(types.map((type) => Buffer.from(unsigned(type))));
  section(SECTION.code).content = vector(bodies.map(sized));
  return withSections(module, sections);
}

/** `types >> opa_value_type(first) & 1 ? host(id, 0, ...operands) : original(...operands)` */
function dispatcher(
  redirect: Redirect,
  original: number,
  indexOf: (name: string) => number,
): Buffer {
  const types = redirect.types.reduce((mask, type) => mask | (1 << TYPES[type]), 0);
  const operands = Array.from({ length: redirect.operands }, (_, at) => [OP.local, at]).flat();
  const constant = (value: number) => [OP.constant, ...signed(value)];
  const call = (index: number) => [OP.call, ...unsigned(index)];
  const host = indexOf(`opa_builtin${redirect.operands}`);
  return Buffer.from(
    [
      [NO_LOCALS],
      [...constant(types), OP.local, 0, ...call(indexOf('opa_value_type'))],
      [OP.shiftRight, ...constant(1), OP.and, OP.if, I32],
      [...constant(idOf(redirect)), ...constant(0), ...operands, ...call(host)],
      [OP.else, ...operands, ...call(original)],
      [OP.end, OP.end],
    ].flat(),
  );
}

function addExport(section: Section, name: string, index: number): void {
  const count = new Reader(section.content).number();
  section.content = Buffer.concat([
    Buffer.from(unsigned(count + 1)),
    section.content.subarray(unsigned(count).length),
    sized(Buffer.from(name)),
    Buffer.from([EXPORTED_FUNCTION, ...unsigned(index)]),
  ]);
}

function unfamiliar(what: string): never {
  throw new Error(`this version of opa builds Wasm without ${what}; use version 1.17`);
}
