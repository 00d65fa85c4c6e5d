// Follows the arguments of `generator.Apply` back to where their objects come from, since the job's
// permissions must be known before it runs.
import type { NamedExpression } from '../../../../shared/admission-policies/expressions.ts';
import { parse } from '../../../../shared/cel/syntax/parse.ts';
import {
  dottedName,
  literalOf,
  type Node,
  type NodeOf,
} from '../../../../shared/cel/syntax/tree.ts';
import { placeIn, type ResourceType } from '../../../../shared/kyverno/cel/libraries/resource.ts';
import { uncapitalized } from '../../../../shared/kyverno/cel/libraries/spellings.ts';

/** Each part is absent unless it is a literal. */
export interface Applied {
  /** `trigger` is the kind of the object that set the policy off. */
  readonly type: ResourceType | 'trigger' | 'unknown';
  readonly namespace?: string;
  /** Of a binding. */
  readonly role?: string;
  /** It is a copy of what is read there. */
  readonly source?: { readonly namespace?: string; readonly name?: string };
}

/** A node with the macro variables that it sees. One that is bound to a list stands for its items. */
interface Bound {
  readonly node: Node;
  readonly locals: ReadonlyMap<string, Bound>;
}

const UNKNOWN: Applied[] = [{ type: 'unknown' }];
/** Variables can double a list at each step. */
const MOST_STEPS = 100_000;

const treeOf = (expression: string): Bound => ({
  node: parse(expression, new Set(['cel.bind'])),
  locals: new Map(),
});
const callOn = ({ name, isMethod, args: [receiver] }: NodeOf<'call'>) =>
  isMethod && receiver ? `${dottedName(receiver)}.${uncapitalized(name)}` : name;

export function appliedBy(expression: string, variables: readonly NamedExpression[]): Applied[] {
  const trees = new Map(
    variables.map(({ name, expression }) => [`variables.${name}`, treeOf(expression)]),
  );
  let steps = 0;

  /** What a name or a conversion stands for. */
  function resolved(bound: Bound): Bound {
    const { node, locals } = bound;
    const [first] = node.is === 'call' && ['dyn', 'string'].includes(callOn(node)) ? node.args : [];
    const name = dottedName(node) ?? '';
    const next = first ? { node: first, locals } : (locals.get(name) ?? trees.get(name));
    return next ? resolved(next) : bound;
  }

  function textOf(bound: Bound | undefined): string | undefined {
    const value = bound && literalOf(resolved(bound).node);
    return typeof value === 'string' && value !== '' ? value : undefined;
  }

  function fieldOf(bound: Bound | undefined, name: string): Bound | undefined {
    const { node, locals } = bound ? resolved(bound) : {};
    const member = node?.is === 'map' && node.members.find(({ key }) => literalOf(key) === name);
    return member && locals ? { node: member.value, locals } : undefined;
  }

  function written(map: Bound): Applied {
    const [apiVersion, kind] = ['apiVersion', 'kind'].map((name) => textOf(fieldOf(map, name)));
    const given = fieldOf(map, 'kind');
    const isOwnKind = given && dottedName(resolved(given).node) === 'object.kind';
    return {
      type: apiVersion && kind ? { apiVersion, kind } : isOwnKind ? 'trigger' : 'unknown',
      namespace: textOf(fieldOf(fieldOf(map, 'metadata'), 'namespace')),
      role: textOf(fieldOf(fieldOf(map, 'roleRef'), 'name')),
    };
  }

  function returned(node: NodeOf<'call'>, args: Bound[]): Applied[] {
    const name = callOn(node);
    if (['_+_', 'orValue', 'flatten'].includes(node.name)) return args.flatMap(objectsOf);
    if (name !== 'resource.get' && name !== 'resource.list') return UNKNOWN;
    const [, apiVersion, plural, ...rest] = args.map(textOf);
    if (!apiVersion || !plural) return UNKNOWN;
    const { namespace, name: one } = placeIn(name === 'resource.get' ? 'get' : 'list', rest);
    return [{ type: { apiVersion, plural }, source: { namespace, name: one } }];
  }

  function objectsOf(bound: Bound): Applied[] {
    if (steps++ > MOST_STEPS) return UNKNOWN;
    const { node, locals } = resolved(bound);
    const inner = childrenOf({ node, locals });
    if (node.is === 'map') return [written({ node, locals })];
    if (node.is === 'call') return returned(node, inner);
    if (node.is === 'name' && node.name === 'object') return [{ type: 'trigger' }];
    return passedOnBy(node, inner)?.flatMap(objectsOf) ?? UNKNOWN;
  }

  function appliedIn(bound: Bound): Applied[] {
    const inner = childrenOf(bound);
    if (bound.node.is !== 'call' || callOn(bound.node) !== 'generator.apply')
      return inner.flatMap(appliedIn);
    const objects = inner.slice(-1).flatMap(objectsOf);
    if (inner.length < 3) return objects;
    const namespace = textOf(inner[1]);
    return objects.map((object) => ({ ...object, namespace }));
  }

  return appliedIn(treeOf(expression));
}

/** The children whose objects the node's value may hold, if it makes none of its own. */
function passedOnBy(node: Node, children: Bound[]): Bound[] | undefined {
  if (node.is === 'list') return children;
  if (node.is === 'choice') return children.slice(1);
  if (picksItems(node)) return children.slice(0, 1);
  return node.is === 'macro' ? children.slice(-1) : undefined;
}

/** Its value is some of the items of its first child, which may be a List. */
function picksItems(node: Node): boolean {
  if (node.is === 'macro') return ['filter', 'sortBy'].includes(node.macro);
  if (node.is !== 'access') return false;
  const key = literalOf(node.key);
  return key === 'items' || (!node.dotted && typeof key !== 'string');
}

/** In the order in which they are written. */
function childrenOf({ node, locals }: Bound): Bound[] {
  const under = (nodes: readonly Node[], seen = locals) =>
    nodes.map((child) => ({ node: child, locals: seen }));
  switch (node.is) {
    case 'access':
    case 'has':
      return under([node.operand, node.key]);
    case 'call':
      return under(node.args);
    case 'logic':
      return under(node.terms);
    case 'choice':
      return under([node.condition, node.ifTrue, node.ifFalse]);
    case 'list':
      return under(node.items.map(({ value }) => value));
    case 'map':
    case 'struct':
      return under(node.members.map(({ value }) => value));
    case 'macro': {
      const own = node.names.map((name) => [name, { node: node.subject, locals }] as const);
      return [
        ...under([node.subject]),
        ...under([node.filter ?? [], node.body].flat(), new Map([...locals, ...own])),
      ];
    }
    default:
      return [];
  }
}
