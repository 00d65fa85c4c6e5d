// Finds at load the expressions that could never be evaluated.
import { isRecord } from '../../../../shared/json/values.ts';
import { isFunction, parse } from '../../../../shared/kyverno/jmespath/interpreter.ts';
import {
  expressionIn,
  isVariable,
  type Part,
  parseTemplate,
} from '../../../../shared/kyverno/variables/template.ts';
import type { Path } from '../../../yaml/read.ts';

export interface Fault {
  readonly path: Path;
  readonly offset?: number;
  readonly message: string;
}

/** A message is shown as it is written if its variables fail, and the others have their own checks. */
const PASSED_OVER = [
  'message',
  'cel',
  'celPreconditions',
  'reportProperties',
  'generate',
  'verifyImages',
];
const FREE_FORM = ['pattern', 'anyPattern', 'patchStrategicMerge', 'value', 'default'];

export function faultyExpressions(value: unknown, path: Path = []): Fault[] {
  const isOwnField = !path.some((key) => FREE_FORM.includes(String(key)));
  const field = isOwnField ? String(path.at(-1)) : '';
  if (PASSED_OVER.includes(field)) return [];
  if (typeof value === 'string') {
    const parts = parseTemplate(value);
    const isBare = value !== '' && (field === 'jmesPath' || field === 'list');
    return (isBare ? faultsOfExpression(parts) : faultsIn(parts)).map((message) => ({
      path,
      message,
    }));
  }
  if (Array.isArray(value))
    return value.flatMap((item, at) => faultyExpressions(item, [...path, at]));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    faultyExpressions(member, [...path, key]),
  );
}

/** Every text of a value, its keys too. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isRecord(value) ? Object.entries(value).flatMap(textsIn) : [];
}

function faultsIn(parts: readonly Part[]): string[] {
  return parts.filter(isVariable).flatMap((variable) => faultsOfExpression(variable.parts));
}

function faultsOfExpression(parts: readonly Part[]): string[] {
  if (parts.some(isVariable)) return faultsIn(parts);
  const expression = expressionIn(parts.join(''));
  if (/(?<![\w.])request\.uid\b/.test(expression))
    return ['request.uid is not supported; for a unique text, use random()'];
  try {
    return functionsIn(parse(expression))
      .filter((name) => !isFunction(name))
      .map(
        (name) =>
          `the function ${name}() is not supported; write this rule without it, or in TypeScript`,
      );
  } catch (error) {
    return [`${JSON.stringify(expression)} is not JMESPath: ${(error as Error).message}`];
  }
}

function functionsIn(node: unknown): string[] {
  if (typeof node !== 'object' || node === null) return [];
  const { type, name } = node as { type?: string; name?: string };
  if (type === 'Literal') return [];
  return [
    ...(type === 'Function' && name ? [name] : []),
    ...Object.values(node).flatMap(functionsIn),
  ];
}
