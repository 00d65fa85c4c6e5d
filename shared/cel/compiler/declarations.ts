import { dottedName, type Node, type NodeOf } from '../syntax/tree.ts';
import type { Overload } from '../values/overload.ts';
import { TYPE, type Value } from '../values/value.ts';
import { isTypeVariable, parseType, type Signature } from './types.ts';

export interface Declared extends Signature {
  readonly overload: Overload;
}

/** The variables, functions and types that an expression may name. */
export class Declarations {
  readonly functions = new Map<string, Overload[]>();
  private readonly signatures = new Map<string, Declared[]>();
  private readonly types = new Set(['null_type']);

  constructor(
    readonly variables: ReadonlySet<string>,
    overloads: readonly Overload[],
  ) {
    for (const overload of overloads) {
      const { name, result } = overload;
      this.functions.set(name, [...(this.functions.get(name) ?? []), overload]);
      this.types.add(result.split('(')[0] ?? result);
    }
  }

  /** The overloads that a call's form and number of arguments allow. Later libraries come first. */
  candidates({ name, isMethod, args }: NodeOf<'call'>): Declared[] {
    const declared =
      this.signatures.get(name) ??
      (this.functions.get(name) ?? []).toReversed().map((overload) => ({
        overload,
        params: overload.params.map(parseType),
        result: parseType(overload.result),
      }));
    if (declared.length > 0) this.signatures.set(name, declared);
    return declared.filter(
      ({ overload, params }) => overload.isMethod === isMethod && params.length === args.length,
    );
  }

  /** The type that `int` or `google.protobuf.Duration` names, unless a variable is meant. */
  typeNamed(node: Node, isLocal: (name: string) => boolean): Value | undefined {
    const name = dottedName(node, 3);
    if (!name || !this.types.has(name) || name === 'dyn' || isTypeVariable(name)) return undefined;
    const [root = ''] = name.split('.');
    return isLocal(root) || this.variables.has(root) ? undefined : TYPE.of(name);
  }
}
