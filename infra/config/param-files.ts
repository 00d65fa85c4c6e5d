import { resolve } from 'node:path';
import * as z from 'zod';
import { describeError } from '../../shared/errors/describe.ts';
import { NAMES_A_FILE } from '../../shared/policy/file-param.ts';
import { InputError } from '../problems.ts';
import { type Mistake, mistakesIn } from '../yaml/mistakes.ts';
import { type Path, readText } from '../yaml/read.ts';

const LARGEST_FILE = 1_000_000;

interface CheckedParams<Params> {
  /** With each file's text in place of its path. */
  readonly params: Params;
  readonly files: readonly string[];
  readonly mistakes: readonly Mistake[];
}

/** Checks the params at `base` in the config, after reading the files that `textOrFile` ones name. */
export function checkParams<Params>(
  schema: z.core.$ZodType,
  given: Params,
  { base, baseDir }: { base: Path; baseDir: string },
): CheckedParams<Params> {
  const named = (z.safeParse(schema, given ?? {}).error?.issues ?? []).flatMap((issue) => {
    const name: unknown = issue.code === 'custom' && issue.params?.[NAMES_A_FILE];
    return typeof name === 'string' ? { name, path: issue.path, file: resolve(baseDir, name) } : [];
  });
  let params = given;
  const reworded = new Map<string, (message: string) => string>();
  for (const { name, path, file } of named) {
    const key = z.core.toDotPath([...base, ...path]);
    try {
      // A text that ends with a line break is never taken for a path.
      params = withValue(
        params,
        path,
        readText(file, LARGEST_FILE).replace(/\n?$/, '\n'),
      ) as Params;
      reworded.set(key, (message) => `${message} (found ${name})`);
    } catch (error) {
      const why = error instanceof InputError ? error.problems[0]?.message : describeError(error);
      reworded.set(key, () => `${name} ${why}`);
    }
  }
  const mistakes = mistakesIn(schema, params ?? {}, base).map((mistake) => {
    const reword = reworded.get(z.core.toDotPath([...mistake.path]));
    return reword ? { ...mistake, message: reword(mistake.message) } : mistake;
  });
  return { params, files: named.map(({ file }) => file), mistakes };
}

/** A copy, since YAML's aliases share their parts with other entries. */
function withValue(holder: unknown, [key, ...rest]: readonly PropertyKey[], text: string): unknown {
  if (key === undefined) return text;
  const value = withValue(Object(holder)[key], rest, text);
  return Array.isArray(holder)
    ? holder.with(Number(key), value)
    : { ...Object(holder), [key]: value };
}
