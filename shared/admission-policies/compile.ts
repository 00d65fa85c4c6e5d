import {
  CompileError,
  createEnvironment,
  type Environment,
  type EnvironmentOptions,
  type Program,
  type Variable,
} from '../cel/index.ts';
import type { Expressions, Validation } from './expressions.ts';

/** How an engine's CEL differs. Keep one in a constant, since its environment is kept with it. */
export interface Dialect extends Partial<EnvironmentOptions> {
  /** Match conditions have no `variables`, and their `namespaceObject` is null. */
  readonly asApiServer?: boolean;
  /** `params` is not declared. */
  readonly withoutParams?: boolean;
}

/** `path` starts at the `Expressions`, and `offset` is into the text there. */
export interface ExpressionProblem {
  readonly path: readonly (string | number)[];
  readonly offset?: number;
  readonly message: string;
}

export interface CompiledPolicy {
  readonly dialect: Dialect;
  readonly matchConditions: readonly Program[];
  readonly variables: readonly Variable[];
  readonly validations: readonly CompiledValidation[];
  readonly auditAnnotations: readonly { readonly key: string; readonly program: Program }[];
  readonly mutations: readonly { readonly isJsonPatch: boolean; readonly program: Program }[];
  /** All of the above. */
  readonly programs: readonly Program[];
}

export interface CompiledValidation extends Validation {
  readonly program: Program;
  readonly messageProgram?: Program;
}

const VARIABLES = ['object', 'oldObject', 'request', 'namespaceObject', 'authorizer', 'variables'];
const PLAIN: Dialect = {};
const environments = new WeakMap<Dialect, Environment>();

function environmentOf(dialect: Dialect): Environment {
  const { variables = [], withoutParams } = dialect;
  const environment =
    environments.get(dialect) ??
    createEnvironment({
      ...dialect,
      variables: [...VARIABLES, ...(withoutParams ? [] : ['params']), ...variables],
    });
  environments.set(dialect, environment);
  return environment;
}

function throwProblem({ path, message }: ExpressionProblem): never {
  throw new Error(`${path.join('.')} does not compile: ${message}`);
}

/** It throws for an expression that does not compile. `problemsOf` finds them all at load. */
export function compilePolicy(
  source: Expressions,
  dialect = PLAIN,
  onProblem: (problem: ExpressionProblem) => void = throwProblem,
): CompiledPolicy {
  const environment = environmentOf(dialect);
  const names = (source.variables ?? []).map(({ name }) => name);
  const programs: Program[] = [];

  function compile(path: (string | number)[], text: string, result?: string, known = names) {
    try {
      const program = environment.compile(text, { result, fields: { variables: known } });
      programs.push(program);
      return program;
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      onProblem({ path, offset: error.offset, message: error.message });
      return environment.compile('null');
    }
  }

  return {
    dialect,
    programs,
    matchConditions: (source.matchConditions ?? []).map(({ expression }, at) =>
      compile(
        ['matchConditions', at, 'expression'],
        expression,
        'bool',
        dialect.asApiServer ? [] : names,
      ),
    ),
    variables: (source.variables ?? []).map(({ name, expression }, at) => ({
      name,
      program: compile(['variables', at, 'expression'], expression, undefined, names.slice(0, at)),
    })),
    validations: (source.validations ?? []).map((validation, at) => ({
      ...validation,
      program: compile(['validations', at, 'expression'], validation.expression, 'bool'),
      messageProgram: validation.messageExpression?.trim()
        ? compile(['validations', at, 'messageExpression'], validation.messageExpression, 'string')
        : undefined,
    })),
    auditAnnotations: (source.auditAnnotations ?? []).map(({ key, valueExpression }, at) => ({
      key,
      program: compile(['auditAnnotations', at, 'valueExpression'], valueExpression),
    })),
    mutations: (source.mutations ?? []).map(({ jsonPatch, applyConfiguration }, at) => ({
      isJsonPatch: jsonPatch !== undefined,
      program: compile(
        ['mutations', at, jsonPatch ? 'jsonPatch' : 'applyConfiguration', 'expression'],
        (jsonPatch ?? applyConfiguration)?.expression ?? '',
        jsonPatch && 'list(dyn)',
      ),
    })),
  };
}

/** Whether any of its expressions may read a variable, or one field of it. */
export function reads({ programs }: CompiledPolicy, variable: string, field?: string): boolean {
  return programs.some(({ references }) => references.reads(variable, field));
}
