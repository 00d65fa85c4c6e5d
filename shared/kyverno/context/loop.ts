// What every `foreach` does: it finds its list, and gives each turn a scope.
import { compileConditions } from '../conditions/conditions.ts';
import { search } from '../jmespath/query.ts';
import type { Extensions } from '../model/extensions.ts';
import { visitTogether } from '../model/reads.ts';
import { RuleError } from '../model/result.ts';
import type { Loop } from '../model/rule-bodies.ts';
import { suppliedFor } from '../variables/request-scope.ts';
import type { Scope } from '../variables/scope.ts';
import { compileText } from '../variables/template.ts';
import { compileContext } from './context.ts';

export interface Nesting {
  readonly extensions: Extensions;
  /** How many loops are around this one. */
  readonly depth: number;
}

/** Returns true to end the loop. */
export type Turn = (scope: Scope, element: unknown) => boolean;

/** Calls `turn` for each element that is not null and meets the preconditions. */
export function compileLoop(
  loop: Loop,
  { extensions, depth }: Nesting,
  descending = false,
): (scope: Scope, turn: Turn) => void {
  const list = compileText(loop.list);
  const withContext = compileContext(loop.context, extensions);
  const applies = compileConditions(loop.preconditions);
  const [numberedElement, numberedIndex] = [`element${depth}`, `elementIndex${depth}`];
  return (outer, turn) => {
    const found = search(list(outer), outer);
    const elements = Array.isArray(found) ? found : [found];
    const indexes = descending ? [...elements.keys()].reverse() : elements.keys();
    const visit = (index: number) => {
      const element: unknown = elements[index];
      if (element === null || element === undefined) return false;
      const own = outer.over((name) => {
        if (name === 'element' || name === numberedElement) return element;
        return name === 'elementIndex' || name === numberedIndex ? index : undefined;
      });
      const scope = withContext(withSupplied(own, index));
      return applies(scope) && turn(scope, element);
    };
    visitPastErrors(indexes, visit);
  };
}

/** An element that cannot be judged is an error, unless a later one settles the matter. */
function visitPastErrors(indexes: Iterable<number>, visit: (index: number) => boolean): void {
  let fault: RuleError | undefined;
  visitTogether(indexes, (index) => {
    try {
      if (!visit(index)) return false;
      fault = undefined;
      return true;
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      fault ??= error;
      return false;
    }
  });
  if (fault) throw fault;
}

function withSupplied(scope: Scope, index: number): Scope {
  const lists = suppliedFor(scope)?.foreachValues;
  if (!lists) return scope;
  const entries = Object.entries(lists).map(([path, values]) => [path, values[index]]);
  return scope.supplying(Object.fromEntries(entries));
}
