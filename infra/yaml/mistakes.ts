import * as z from 'zod';
import { isRecord } from '../../shared/json/values.ts';
import type { Path } from './read.ts';

/** A problem in a config, located by its keys. */
export interface Mistake {
  readonly path: Path;
  /** Into the text at `path`, such as an expression. */
  readonly offset?: number;
  readonly message: string;
}

/** Most of these schemas parse one value, so generating code for them would cost more than it saves. */
const ONCE = { jitless: true };

/** Checks `value`, which sits at `base` in the config. */
export function mistakesIn(schema: z.core.$ZodType, value: unknown, base: Path = []): Mistake[] {
  const result = z.safeParse(schema, value, { ...ONCE, error: wording, reportInput: true });
  return (result.error?.issues ?? []).flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => ({ path: [...path, key], message: issue.message }));
    }
    const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
    const offset: unknown = issue.code === 'custom' ? issue.params?.offset : undefined;
    return {
      path,
      ...(typeof offset === 'number' && { offset }),
      message: `${message}${describeFound(issue.input)}`,
    };
  });
}

/** `z.object` drops unknown keys, which would hide a misspelt param. */
export function strictly(schema: z.core.$ZodType): z.core.$ZodType {
  if (!(schema instanceof z.core.$ZodObject) || schema._zod.def.catchall) return schema;
  return z.core.util.clone(schema, { ...schema._zod.def, catchall: z.never() });
}

const english = z.locales.en().localeError;

function wording(issue: z.core.$ZodRawIssue): ReturnType<typeof english> {
  if (issue.code === 'unrecognized_keys') {
    const known =
      issue.inst instanceof z.core.$ZodObject ? Object.keys(issue.inst._zod.def.shape) : [];
    return `unknown key; ${known.length > 0 ? `the keys here are ${known.join(', ')}` : 'none is taken here'}`;
  }
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return english(issue);
  const needsQuotes = issue.expected === 'string' && typeof issue.input !== 'object';
  return needsQuotes
    ? 'must be a string, so put it in quotes'
    : `must be of type ${issue.expected}`;
}

function describeFound(input: unknown): string {
  if (input === undefined || isRecord(input) || Array.isArray(input)) return '';
  return ` (found ${typeof input === 'string' ? JSON.stringify(input) : String(input)})`;
}

export function describeMistake({ path, message }: Mistake): string {
  return path.length > 0 ? `${z.core.toDotPath([...path])}: ${message}` : `the config ${message}`;
}

/** A part of an unchecked config, or an empty one if it is not a map. */
export function recordIn(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** Defaults stand in for wrong values, which have been reported already. */
export function validParts<Shape extends z.ZodRawShape>(
  shape: Shape,
  raw: Record<string, unknown>,
) {
  const valid = Object.entries(shape).filter(
    ([key, schema]) => z.safeParse(schema, raw[key]).success,
  );
  return z.object(shape).parse(Object.fromEntries(valid.map(([key]) => [key, raw[key]])), ONCE);
}
