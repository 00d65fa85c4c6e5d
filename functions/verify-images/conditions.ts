import * as z from 'zod/mini';
import {
  CompileError,
  createEnvironment,
  type Environment,
  EvaluationError,
  type Program,
  timestamp,
} from '../../shared/cel/index.ts';
import type { Image } from '../../shared/index.ts';
import type { Statement } from '../../shared/signatures/demand.ts';

const NANOSECONDS_PER_MS = 1_000_000n;
let environment: Environment | undefined;

function compile(expression: string): Program {
  environment ??= createEnvironment({ variables: ['predicate', 'image', 'now'] });
  return environment.compile(expression, { result: 'bool' });
}

export const condition = z.string().check(
  z.superRefine((input, context) => {
    try {
      compile(input);
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      context.addIssue({
        code: 'custom',
        message: error.message,
        params: { offset: error.offset },
      });
    }
  }),
);

export type Objector = (statement: Statement, image: Image) => string | undefined;

/** A predicate that lacks what the condition reads has not met it. */
export function objectorFor(expression: string, message?: string): Objector {
  const program = compile(expression);
  const failed = message ? `fails its condition: ${message}` : `does not meet ${expression.trim()}`;
  return ({ predicate = null }, { registry, repository, digest }) => {
    const now = timestamp(BigInt(Date.now()) * NANOSECONDS_PER_MS);
    try {
      const result = program.evaluate({ predicate, now, image: { registry, repository, digest } });
      return result === true ? undefined : failed;
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      return `${failed} (${error.message})`;
    }
  };
}
