import { Checker, type CheckOptions } from './compiler/check.ts';
import { Declarations } from './compiler/declarations.ts';
import { plan } from './compiler/plan.ts';
import type { References } from './compiler/references.ts';
import { join, parseType, typeText } from './compiler/types.ts';
import { KUBERNETES } from './libraries/kubernetes.ts';
import { parse } from './syntax/parse.ts';
import { CompileError } from './values/errors.ts';
import type { Bindings } from './values/lazy.ts';
import type { Library } from './values/overload.ts';
import { Run } from './values/run.ts';
import type { Value } from './values/value.ts';

export interface EnvironmentOptions extends Pick<CheckOptions, 'mixedLiterals'> {
  readonly variables: readonly string[];
  /** Beside those of Kubernetes. Of two overloads that fit a call, the later one is used. */
  readonly functions?: Library;
}

export interface CompileOptions extends Pick<CheckOptions, 'fields'> {
  /** Refuses an expression that is sure to give another type than, say, `bool` or `string`. */
  readonly result?: string;
}

export interface Program {
  readonly expression: string;
  readonly references: References;
  /**
   * Throws an `EvaluationError`; any other error is to be passed on. The result may share parts
   * with the bindings or the program, so take `toJson` of it before you edit it.
   */
  evaluate(bindings: Bindings, run?: Run): Value;
}

export interface Environment {
  /** Throws a `CompileError`. */
  compile(expression: string, options?: CompileOptions): Program;
}

/** Make one for each set of variables, and keep it. */
export function createEnvironment(options: EnvironmentOptions): Environment {
  const { variables, functions = [], mixedLiterals } = options;
  const declarations = new Declarations(new Set(variables), [...KUBERNETES, ...functions]);
  return {
    compile(expression, { fields, result } = {}) {
      const tree = parse(expression, declarations.functions);
      const checker = new Checker(declarations, { fields, mixedLiterals });
      const type = checker.check(tree);
      if (result && !join(type, parseType(result))) {
        throw new CompileError(`must evaluate to ${result} but got ${typeText(type)}`, 0);
      }
      const step = plan(tree, { declarations, locals: [] });
      return {
        expression,
        references: checker.references,
        evaluate: (bindings, run = new Run()) =>
          run.metered(() => step({ bindings, run, locals: [] })),
      };
    },
  };
}
