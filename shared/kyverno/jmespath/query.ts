import { RuleError } from '../model/result.ts';
import { remembered } from '../values/remember.ts';
import { compileNode, isOwnFault, memberOf, type Node, parse } from './interpreter.ts';

/** What a plain path gives when one of its keys is not there. In any larger expression that is null. */
export class Missing {
  readonly key: string;

  constructor(key: string) {
    this.key = key;
  }
}

/** Gives `Missing` for an unknown key, and throws a `RuleError` for any other fault. */
export type Query = (root: unknown) => unknown;

export const compileQuery = remembered((expression): Query => {
  const steps = stepsOf(guarded(() => parse(expression))).map(compileStep);
  return (root) => {
    let value = root;
    for (const step of steps) {
      value = step(value);
      if (value === null || value instanceof Missing) break;
    }
    return value;
  };
});

function compileStep(step: Node): Query {
  if (step.type === 'Field') {
    const missing = new Missing(step.name);
    return (value) => {
      const member = memberOf(value, step.name);
      return member === undefined ? missing : member;
    };
  }
  const run = compileNode(step);
  return (value) => guarded(() => run(value));
}

/** The value of an expression, or null if a key is missing. */
export function search(expression: string, root: unknown): unknown {
  const found = compileQuery(expression)(root);
  return found instanceof Missing ? null : found;
}

function stepsOf(node: Node): Node[] {
  const isChain = node.type === 'Subexpression' || node.type === 'IndexExpression';
  return isChain ? [...stepsOf(node.left), ...stepsOf(node.right)] : [node];
}

function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isOwnFault(error) ? new RuleError(`JMESPath query failed: ${causeOf(error)}`) : error;
  }
}

/** The library reads `labels.app-name` as a subtraction, and has only a code for what comes of it. */
function causeOf({ message }: Error): string {
  return /^not-a-number(: undefined)?$/.test(message)
    ? 'an operator has no number to work on; put a key with a hyphen or a slash in double quotes'
    : message;
}
