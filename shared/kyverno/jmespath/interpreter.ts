// The library's interpreter, with what Kyverno's dialect does otherwise.
import { compile, TreeInterpreter } from '@jmespath-community/jmespath';
import { isUnavailable } from '../../errors/unavailable.ts';
import { isRecord, ownValue } from '../../json/values.ts';
import { Pending } from '../model/reads.ts';
import { RuleError } from '../model/result.ts';
import { isNumber, order } from '../values/scalars.ts';
import { ACCEPTS } from '../values/text-pattern.ts';
import { ARITHMETIC } from './arithmetic.ts';
import { COLLECTIONS } from './collections.ts';
import { ENCODINGS } from './encodings.ts';
import { TEXTS } from './texts.ts';
import { TIMES } from './times.ts';

export type Node = ReturnType<typeof compile>;
type Base = typeof TreeInterpreter;
type Value = Parameters<Base['visit']>[1];
type Visited = ReturnType<Base['visit']>;

const FUNCTIONS = { ...ARITHMETIC, ...COLLECTIONS, ...ENCODINGS, ...TEXTS, ...TIMES };

/** A root whose members are worked out when they are asked for. */
export abstract class Names {
  /** `undefined` if there is no such name. */
  abstract lookUp(name: string): unknown;
}

/** Under this key, an object has a function that gives the members which are costly to have. */
export const COMPUTED = Symbol('computed');

/** `undefined` if the member is missing, and null if the value can have no members. */
export function memberOf(value: unknown, name: string): unknown {
  if (value instanceof Names) return value.lookUp(name);
  if (!isRecord(value)) return null;
  if (Object.hasOwn(value, name)) return value[name];
  return (value as { [COMPUTED]?: (name: string) => unknown })[COMPUTED]?.(name);
}

/** Whether an error is an expression's own, and not that of something that it refers to. */
export function isOwnFault(error: unknown): error is Error {
  return !(error instanceof Pending || error instanceof RuleError || isUnavailable(error));
}

// The library exports an instance, and not its class.
class Dialect extends (TreeInterpreter.constructor as new () => Base) {
  override visit(node: Node, value: Value): Visited {
    switch (node.type) {
      case 'Field':
        return (memberOf(value, node.name) ?? null) as Visited;
      case 'MultiSelectList':
      case 'MultiSelectHash':
        return value === null ? null : super.visit(node, value);
      case 'Flatten':
        return flattened(this.tolerantly(node.child, value)) as Visited;
      case 'FilterProjection':
      case 'ValueProjection':
        return super.visit({ ...node, left: literal(this.tolerantly(node.left, value)) }, value);
      case 'Comparator':
        return node.name === 'EQ' || node.name === 'NE'
          ? super.visit(node, value)
          : ordered(this.visit(node.left, value), ORDERS[node.name], this.visit(node.right, value));
      case 'Function':
        return this.call(node, value);
      default:
        return super.visit(node, value);
    }
  }

  /** Policies rely on `keys(missing)[?…]` being null. */
  private tolerantly(node: Node, value: Value): Visited {
    try {
      return this.visit(node, value);
    } catch (error) {
      if (!isOwnFault(error)) throw error;
      return null;
    }
  }

  private call({ name, children }: Extract<Node, { type: 'Function' }>, value: Value): Visited {
    const args = children.map((child) => this.visit(child, value));
    const own = ownValue(FUNCTIONS, name);
    if (!own) return this.runtime.callFunction(name, args as Value[]);
    try {
      return (own(args) ?? null) as Visited;
    } catch (error) {
      throw new TypeError(`${name}(): ${(error as Error).message}`);
    }
  }
}

const ORDERS = { GT: ACCEPTS['>'], GTE: ACCEPTS['>='], LT: ACCEPTS['<'], LTE: ACCEPTS['<='] };

/** The library takes an integer above 2^53 for no number, which would let it past any limit. */
function ordered(left: unknown, accepts: (found: number) => boolean, right: unknown) {
  return isNumber(left) && isNumber(right) ? accepts(order(left, right)) : null;
}

const literal = (value: unknown) => ({ type: 'Literal', value }) as Node;

/** `Array.flat` would take most of the time of a usual expression. */
function flattened(list: unknown): unknown[] | null {
  if (!Array.isArray(list)) return null;
  const items: unknown[] = [];
  for (const item of list) {
    if (!Array.isArray(item)) items.push(item);
    else for (const inner of item) items.push(inner);
  }
  return items;
}

const interpreter = new Dialect();

/** Paths and defaults are most of what policies write, so these do without the tree's walk. */
export function compileNode(node: Node): (value: unknown) => unknown {
  if (node.type === 'Field') return (value) => memberOf(value, node.name) ?? null;
  if (node.type !== 'Subexpression' && node.type !== 'OrExpression') {
    return (value) => interpreter.visit(node, value as Value);
  }
  const [left, right] = [compileNode(node.left), compileNode(node.right)];
  if (node.type === 'OrExpression') {
    return (value) => {
      const found = left(value);
      return isFalse(found) ? right(value) : found;
    };
  }
  return (value) => {
    const found = left(value);
    return found === null ? null : (right(found) ?? null);
  };
}

function isFalse(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return (value ?? '') === '' || value === false;
  return (Array.isArray(value) ? value : Object.keys(value)).length === 0;
}

export function isFunction(name: string): boolean {
  return Object.hasOwn(FUNCTIONS, name) || interpreter.runtime.getRegistered().includes(name);
}

const TOKENS = /"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|'((?:\\'|[^'])*)'/gs;

export function parse(expression: string): Node {
  // In a raw string, Kyverno's dialect has one escape, for the quote. Two backslashes stay two.
  const escaped = expression.replace(TOKENS, (token, raw: string | undefined) =>
    raw?.includes('\\')
      ? `\`${JSON.stringify(raw.replaceAll("\\'", "'")).replaceAll('`', '\\u0060')}\``
      : token,
  );
  return compile(escaped, { enable_legacy_literals: true });
}
