// What a body says of its variables, whatever the order of its expressions.
import { type Expression, isTerm, namesOf, partsOf, type Term, walk } from './syntax.ts';

export interface Facts {
  /** The variables that are the body's own, and hide any of the same name outside it. */
  readonly declared: Set<string>;
  /** `x := term`, `x = term`, or `some x in collection` as `collection[_]`. */
  readonly definitions: Map<string, Term>;
  /** The expressions that those come from, which only give a name to a value. */
  readonly defining: Set<Expression>;
  /** The text that `x` or `x.field` must equal for the body to hold. */
  readonly constants: Map<string, string>;
}

const ANY_KEY: Term = { type: 'var', value: '$any' };

/** `isBound` tells of the names that have a value before the body starts. */
export function factsOf(body: readonly Expression[], isBound: (name: string) => boolean): Facts {
  const facts: Facts = {
    declared: new Set(),
    definitions: new Map(),
    defining: new Set(),
    constants: new Map(),
  };

  function define(expression: Expression, variable: Term | undefined, value?: Term): boolean {
    if (variable?.type !== 'var' || !value || facts.definitions.has(variable.value)) return false;
    if (isBound(variable.value) && !facts.declared.has(variable.value)) return false;
    facts.definitions.set(variable.value, value);
    facts.defining.add(expression);
    return true;
  }

  function declare(pattern: unknown): void {
    for (const name of variablesIn(pattern)) facts.declared.add(name);
  }

  function noteSome(expression: Expression, symbol: Term): void {
    const operands = symbol.type === 'call' ? symbol.value.slice(1) : [symbol, ANY_KEY];
    const [collection = ANY_KEY, item, key = ANY_KEY] = operands.toReversed();
    declare([key, item]);
    if (symbol.type !== 'call') return;
    const value = [...partsOf(collection), key];
    define(expression, item, { type: 'ref', value, location: collection.location });
  }

  function noteCall(expression: Expression, [operator, left, right]: Term[]): void {
    const name = operator && namesOf(partsOf(operator)).join('.');
    if (!left || !right || (name !== 'assign' && name !== 'eq' && name !== 'equal')) return;
    if (name === 'assign') declare(left);
    noteConstant(facts, left, right);
    noteConstant(facts, right, left);
    if (name === 'equal' || define(expression, left, right)) return;
    if (name === 'eq') define(expression, right, left);
  }

  for (const expression of body.filter(({ negated }) => !negated)) {
    const { terms } = expression;
    if (Array.isArray(terms)) noteCall(expression, terms);
    else if ('symbols' in terms) for (const symbol of terms.symbols) noteSome(expression, symbol);
  }
  return facts;
}

function noteConstant({ constants }: Facts, subject: Term, value: Term): void {
  const parts = partsOf(subject);
  const names = namesOf(parts);
  if (value.type !== 'string' || names.length !== parts.length) return;
  constants.set(names.join('.'), value.value);
}

export function variablesIn(pattern: unknown): string[] {
  const names: string[] = [];
  walk(pattern, (node) => {
    if (isTerm(node) && node.type === 'var') names.push(node.value);
    return !isTerm(node) || node.type !== 'ref';
  });
  return names;
}
