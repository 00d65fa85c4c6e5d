import { type Filter, type PropertyAccessToken, type Token, TypeGuards, Value } from 'liquidjs';
import { ANYTHING, type Key, listOf, membersOf, type Shapes, step, union } from './shapes.ts';

/** What the variables may hold at one place in a template, and where to tell of a missing field. */
export interface Scope {
  readonly variables: Map<string, Shapes>;
  readonly stores: ReadonlyMap<string, Shapes>;
  lacks(message: string, at: Token): void;
}

const names = (text: string) => new Set(text.split(' '));
const KEEPS_LIST = names(
  'compact fetch reject reject_exp reverse slice sort sort_natural uniq where where_exp',
);
const PICKS_MEMBER = names('find find_exp first get_single last');
/** Their first argument is the path of a member's field. */
const NAMES_FIELD = names('find find_index group_by has map reject sort sort_natural sum where');

/** What an expression may come to. On the way, it tells of each field that cannot exist. */
export function shapesOf(expression: Value | Token | undefined, scope: Scope): Shapes {
  if (expression instanceof Value) {
    const operands = expression.initial.postfix.map((token) => shapesOf(token, scope));
    const initial = (operands.length === 1 && operands[0]) || ANYTHING;
    return expression.filters.reduce((input, filter) => filtered(input, filter, scope), initial);
  }
  if (TypeGuards.isPropertyAccessToken(expression)) return accessed(expression, scope);
  if (TypeGuards.isRangeToken(expression)) {
    for (const end of [expression.lhs, expression.rhs]) shapesOf(end, scope);
  }
  return ['nil', 'null'].includes(expression?.getText() ?? '') ? [] : ANYTHING;
}

function accessed(token: PropertyAccessToken, scope: Scope): Shapes {
  const keys = token.props.map((prop): Key => {
    const isLiteral =
      TypeGuards.isWordToken(prop) ||
      TypeGuards.isQuotedToken(prop) ||
      TypeGuards.isNumberToken(prop);
    if (isLiteral) return prop.content;
    shapesOf(prop, scope);
    return undefined;
  });
  if (token.variable) return ANYTHING;
  const [root, ...rest] = keys;
  const held = scope.variables.get(String(root));
  const start = held ?? (root === 'resources' ? scope.stores.get(String(rest.shift())) : undefined);
  return follow(start ?? ANYTHING, rest, (message) => scope.lacks(message, token));
}

export function follow(start: Shapes, keys: readonly Key[], lacks: (message: string) => void) {
  return keys.reduce((shapes: Shapes, key) => step(shapes, key, lacks), start);
}

function filtered(input: Shapes, { name, args }: Filter, scope: Scope): Shapes {
  const tokens = args.map((argument) => (Array.isArray(argument) ? argument[1] : argument));
  const given = tokens.map((token) => shapesOf(token, scope));
  const [first] = tokens;
  if (NAMES_FIELD.has(name) && TypeGuards.isQuotedToken(first) && /^[\w.]+$/.test(first.content)) {
    const keys = first.content.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key));
    const field = follow(membersOf(input), keys, (message) => scope.lacks(message, first));
    if (name === 'map') return listOf(field);
  }
  if (name === 'default') return union(input, given[0] ?? []);
  if (PICKS_MEMBER.has(name)) return membersOf(input);
  return KEEPS_LIST.has(name) ? input : ANYTHING;
}
