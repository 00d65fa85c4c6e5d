import { CompileError } from '../values/errors.ts';
import type { Macro, Node, NodeOf } from './tree.ts';

/** By name and number of arguments: the macro, and how many of the arguments are names. */
const MACROS = new Map<string, readonly [Macro, number]>([
  ['all/2', ['all', 1]],
  ['all/3', ['all', 2]],
  ['exists/2', ['exists', 1]],
  ['exists/3', ['exists', 2]],
  ['exists_one/2', ['existsOne', 1]],
  ['exists_one/3', ['existsOne', 2]],
  ['existsOne/2', ['existsOne', 1]],
  ['existsOne/3', ['existsOne', 2]],
  ['filter/2', ['filter', 1]],
  ['map/2', ['transformList', 1]],
  ['map/3', ['transformList', 1]],
  ['transformList/3', ['transformList', 2]],
  ['transformList/4', ['transformList', 2]],
  ['transformMap/3', ['transformMap', 2]],
  ['transformMap/4', ['transformMap', 2]],
  ['transformMapEntry/3', ['transformMapEntry', 2]],
  ['transformMapEntry/4', ['transformMapEntry', 2]],
  ['sortBy/2', ['sortBy', 1]],
  ['optMap/2', ['optMap', 1]],
  ['optFlatMap/2', ['optFlatMap', 1]],
]);

/** The macro that a call spells, or else the call. */
export function expand(call: NodeOf<'call'>): Node {
  const { at, name, isMethod } = call;
  const [first, ...rest] = call.args;
  const body = rest.at(-1);
  if (first && !body && !isMethod && name === 'has') return presenceTest(first);
  if (!first || !body) return call;
  if (name === 'cel.bind' && rest[0] && rest.length === 2) {
    return { is: 'macro', at, macro: 'bind', subject: rest[0], names: [nameOf(first)], body };
  }
  const known = isMethod && MACROS.get(`${name}/${rest.length}`);
  if (!known) return call;
  const [macro, count] = known;
  const names = rest.slice(0, count).map(nameOf);
  if (names[0] === names[1]) throw new CompileError(`duplicate variable name: ${names[0]}`, at);
  const [filter] = rest.slice(count, -1);
  return { is: 'macro', at, macro, subject: first, names, filter, body };
}

function presenceTest(node: Node): Node {
  if (node.is !== 'access' || !node.dotted || node.optional) {
    throw new CompileError('invalid argument to has() macro', node.at);
  }
  return { is: 'has', at: node.at, operand: node.operand, key: node.key };
}

function nameOf(node: Node): string {
  if (node.is !== 'name') throw new CompileError('argument must be a simple name', node.at);
  return node.name;
}
