// The syntax tree that `opa parse` prints, as far as it is read here.
import { isRecord } from '../../shared/json/values.ts';

export interface Location {
  readonly row: number;
  /** In code points, from 1. */
  readonly col: number;
}

export type Term = { readonly location?: Location } & (
  | { readonly type: 'var' | 'string'; readonly value: string }
  | { readonly type: 'ref' | 'call' | 'array' | 'set'; readonly value: readonly Term[] }
  | { readonly type: `${'array' | 'set' | 'object'}comprehension`; readonly value: Closure }
  | { readonly type: 'object' | 'templatestring' | 'number' | 'boolean' | 'null'; value: unknown }
);

/** A comprehension, or an `every`. */
export interface Closure {
  readonly body: readonly Expression[];
  readonly term?: Term;
  readonly key?: Term | null;
  readonly value?: Term;
  readonly domain?: Term;
}

export interface Expression {
  /** A list is a call. */
  readonly terms: Term | Term[] | Closure | { readonly symbols: readonly Term[] };
  readonly negated?: boolean;
  readonly with?: readonly { readonly target: Term; readonly value: Term }[];
}

export interface Rule {
  readonly head: {
    readonly ref: readonly Term[];
    readonly args?: readonly Term[];
    readonly key?: Term;
    readonly value?: Term;
  };
  readonly body: readonly Expression[];
  readonly else?: Rule;
}

export interface Module {
  readonly package: { readonly path: readonly Term[] };
  readonly imports?: readonly { readonly path: Term; readonly alias?: string }[];
  readonly rules?: readonly Rule[];
}

export function isTerm(node: unknown): node is Term {
  return isRecord(node) && typeof node.type === 'string';
}

/** The parts of a reference. A variable alone is a reference of one part. */
export function partsOf(term: Term): readonly Term[] {
  return term.type === 'ref' ? term.value : [term];
}

/** The names that a reference starts with, up to its first part that is not constant. */
export function namesOf(parts: readonly Term[]): string[] {
  const names: string[] = [];
  for (const part of parts) {
    if (part.type !== 'var' && part.type !== 'string') break;
    if (part.type !== (names.length ? 'string' : 'var')) break;
    names.push(part.value);
  }
  return names;
}

/** The module's imports of `data` and `input`, by the name that each goes by. */
export function importsOf(module: Module): Map<string, Term> {
  const imports = new Map<string, Term>();
  for (const { path, alias } of module.imports ?? []) {
    const names = namesOf(partsOf(path));
    const isDocument = names[0] === 'data' || names[0] === 'input';
    if (isDocument && (alias || names.length > 1)) imports.set(alias ?? names.at(-1) ?? '', path);
  }
  return imports;
}

/** Calls `visit` with each object and list of a tree, and goes into those for which it says so. */
export function walk(node: unknown, visit: (node: object) => boolean): void {
  if (typeof node !== 'object' || node === null || !visit(node)) return;
  for (const child of Object.values(node)) walk(child, visit);
}
