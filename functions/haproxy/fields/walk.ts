import {
  AssignTag,
  ForTag,
  type Hash,
  RenderTag,
  TablerowTag,
  type Template,
  type Token,
  toValueSync,
} from 'liquidjs';
import type { ParsedTemplates } from '../../../shared/dry-run/templates/compile.ts';
import { type Scope, shapesOf } from './expressions.ts';
import { ANYTHING, membersOf, type Shapes, union } from './shapes.ts';

/** What `render`, `include` and `render_glob` have. Liquid's types call some of it private. */
interface Call {
  readonly hash?: Hash;
  readonly forBinding?: object;
  readonly snippets?: readonly string[];
}

/**
 * Each place where a template names a field that the stores' objects cannot have. It reads every
 * branch, since a rendering would reach few of them.
 */
export function missingFields(
  { files, snippets }: ParsedTemplates,
  stores: Scope['stores'],
): string[] {
  const found = new Set<string>();
  const visited = new Set<string>();

  function walk(templates: readonly Template[], outer: Omit<Scope, 'lacks'>): void {
    for (const template of templates) {
      const lacks = (message: string, at: Token) =>
        found.add(`${template.token.file}:${at.getPosition()[0]}: ${message}`);
      const scope = { ...outer, lacks };
      const children = template.children ? toValueSync(template.children(false, true)) : [];
      having(evaluate(template, scope), scope, () => walk(children, scope));
      call(template, scope);
    }
  }

  function call(template: Template & Call, scope: Scope): void {
    const partial = template.partialScope?.();
    const given = variablesGiven(template, scope);
    const isApart = template.snippets || template instanceof RenderTag;
    const inner = isApart ? { ...scope, variables: new Map() } : scope;
    for (const name of template.snippets ?? (partial ? [partial.name] : [])) {
      having(given, inner, () => visit(name, inner));
    }
  }

  /** Once for each thing that it is given, which also ends a recursion. */
  function visit(snippet: string, scope: Omit<Scope, 'lacks'>): void {
    const held = [...scope.variables].map(([name, shapes]) => [
      name,
      shapes.map(({ path }) => path),
    ]);
    const key = JSON.stringify([snippet, held]);
    if (visited.has(key)) return;
    visited.add(key);
    walk(snippets.get(snippet) ?? [], scope);
  }

  const fresh = () => ({ variables: new Map(), stores });
  for (const templates of files.values()) walk(templates, fresh());
  for (const name of snippets.keys()) visit(name, fresh());
  return [...found];
}

/** Reads a tag's expressions and makes its assignments. It returns the variables of its body. */
function evaluate(template: Template, scope: Scope): Map<string, Shapes> {
  const [first = ANYTHING] = [...(template.arguments?.() ?? [])].map((one) => shapesOf(one, scope));
  const assigned = template instanceof AssignTag ? first : ANYTHING;
  // An assignment may be in a branch, so what the variable held before stays possible.
  for (const { content: name } of template.localScope?.() ?? []) {
    scope.variables.set(name, union(scope.variables.get(name) ?? [], assigned));
  }
  const isLoop = template instanceof ForTag || template instanceof TablerowTag;
  return new Map(isLoop ? [[template.variable, membersOf(first)]] : []);
}

/** What a tag passes to a snippet. */
function variablesGiven(template: Template & Call, scope: Scope): Map<string, Shapes> {
  const given = new Map<string, Shapes>();
  for (const [name, token] of Object.entries(template.hash?.hash ?? {})) {
    given.set(name, shapesOf(token, scope));
  }
  for (const binding of template.partialScope?.()?.scope ?? []) {
    if (typeof binding === 'string') continue;
    const shapes = shapesOf(binding[1], scope);
    given.set(binding[0], template.forBinding ? membersOf(shapes) : shapes);
  }
  return given;
}

/** Runs `work` with these variables hiding any of the same name. */
function having(own: ReadonlyMap<string, Shapes>, { variables }: Scope, work: () => void): void {
  const hidden = [...own.keys()].map((name) => [name, variables.get(name)] as const);
  for (const [name, shapes] of own) variables.set(name, shapes);
  work();
  for (const [name, shapes] of hidden) {
    if (shapes) variables.set(name, shapes);
    else variables.delete(name);
  }
}
