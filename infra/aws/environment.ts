import { Token } from 'aws-cdk-lib';
import { isRecord } from '../../shared/json/values.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import type { DeployedFunction } from './deployed-function.ts';

/** Lambda's rule for a variable's name. */
const VARIABLE_NAME = /^[A-Za-z]\w+$/;
/** Those that Lambda sets, and refuses in a function's own environment. */
const RESERVED =
  /^(LAMBDA_(TASK_ROOT|RUNTIME_DIR)|AWS_((DEFAULT_)?REGION|EXECUTION_ENV|LAMBDA_(FUNCTION_\w+|LOG_(GROUP|STREAM)_NAME|RUNTIME_API|INITIALIZATION_TYPE)|ACCESS_KEY(_ID)?|SECRET_ACCESS_KEY|SESSION_TOKEN))$/;

export function mistakesOfEnvironment(entry: string, environment: unknown = {}): Mistake[] {
  const path = ['functions', entry, 'environment'];
  if (!isRecord(environment) || Token.isUnresolved(environment))
    return [{ path, message: 'must be a map of names to strings' }];
  return Object.entries(environment).flatMap(([key, value]) => {
    const message = problemOf(key, value);
    return message ? { path: [...path, key], message } : [];
  });
}

function problemOf(key: string, value: unknown): string | undefined {
  if (!VARIABLE_NAME.test(key))
    return 'must be named with a letter, then one or more letters, digits or underscores';
  if (key.startsWith('GATEHOUSE_')) return 'starts with GATEHOUSE_, which is reserved; rename it';
  if (RESERVED.test(key)) return 'is set by Lambda; remove it, or rename it';
  return typeof value === 'string' ? undefined : 'must be a string';
}

/** The variables that entries have set. Entries can share a Lambda, and must then agree. */
export class Environments {
  readonly #set = new Map<string, { entry: string; value: string }>();

  /** Sets the variables on each of `holders`, and returns the conflicts. */
  add(
    entry: string,
    variables: Readonly<Record<string, string>>,
    holders: readonly DeployedFunction[],
  ): Mistake[] {
    return holders.flatMap(({ built, handler }) =>
      Object.entries(variables).flatMap(([key, value]) => {
        const earlier = this.#set.get(`${built.name} ${key}`) ?? { entry, value };
        if (earlier.value !== value) {
          return {
            path: ['functions', entry, 'environment', key],
            message: `${earlier.entry} gives it another value in the Lambda ${built.name}, which holds both; use one value, or two names`,
          };
        }
        this.#set.set(`${built.name} ${key}`, earlier);
        // Gatehouse's own `NODE_OPTIONS` stay beside the entry's.
        handler.addEnvironment(key, [built.environment?.[key] ?? [], value].flat().join(' '));
        return [];
      }),
    );
  }
}
