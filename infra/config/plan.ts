import * as z from 'zod';
import { loadDefinition } from '../loaders/load.ts';
import type { Loader } from '../loaders/loader.ts';
import { describeProblem, InputError, type Problem } from '../problems.ts';
import type { Path } from '../yaml/read.ts';
import { mistakesOfBundles } from './bundle-mistakes.ts';
import type { Deployment, PlannedFunction } from './deployment.ts';
import { doubtsOf } from './doubts.ts';
import { functionSchema } from './function-schema.ts';
import { describeMistake, type Mistake, mistakesIn, recordIn, strictly } from './mistakes.ts';
import {
  mistakesOfFunction,
  planEntry,
  type SharedConfig,
  sharedSchema,
  warningsOfFunction,
  withHeldPolicies,
} from './plan-function.ts';
import { configSchema } from './schema.ts';
import { mistakesOfStack } from './stack-mistakes.ts';
import { mistakesOfWakes } from './wakes.ts';

export interface Source {
  readonly baseDir: string;
  /** @default those for built-ins and for TypeScript files */
  readonly loaders?: readonly Loader[];
  locate?(path: Path): Omit<Problem, 'message'>;
}

/**
 * Checks a config and loads its policies. Each check works from the raw input, so that one mistake
 * does not hide another: the `InputError` lists them all.
 */
export function planDeployment(input: unknown, source: Source): Deployment {
  const { baseDir, locate } = source;
  const raw = recordIn(input);
  const mistakes = mistakesIn(configSchema, input);
  const shared = validParts(sharedSchema.shape, raw);
  const functions = Object.entries(recordIn(raw.functions)).flatMap(([entry, value]) =>
    planRawEntry(entry, recordIn(value), { ...source, shared, mistakes }),
  );
  mistakes.push(
    ...functions.flatMap(mistakesOfFunction),
    ...nameClashes(functions),
    ...mistakesOfBundles(functions),
    ...mistakesOfWakes(functions),
    ...mistakesOfModes(raw, functions),
    ...mistakesOfStack(raw, baseDir),
  );
  if (mistakes.length > 0) {
    const distinct = new Map(mistakes.map((mistake) => [describeMistake(mistake), mistake.path]));
    throw new InputError([...distinct].map(([message, path]) => ({ ...locate?.(path), message })));
  }
  const config = configSchema.parse(input);
  const clusters = Object.entries(config.clusters).map(([name, cluster]) => ({ name, ...cluster }));
  const deployment = { name: config.name, baseDir, config, functions, clusters, warnings: [] };
  const complete = functions.map((planned) => withHeldPolicies(deployment, planned));
  const doubts = doubtsOf(deployment).map((doubt) =>
    describeProblem({ ...locate?.(doubt.path), message: describeMistake(doubt) }),
  );
  const warnings = [...complete.flatMap(warningsOfFunction), ...doubts];
  return { ...deployment, functions: complete, warnings };
}

function planRawEntry(
  entry: string,
  raw: Record<string, unknown>,
  { baseDir, loaders, shared, mistakes }: Source & { shared: SharedConfig; mistakes: Mistake[] },
): PlannedFunction[] {
  const config = validParts(functionSchema.shape, raw);
  if (raw.use !== undefined && config.use === undefined) return [];
  try {
    const loaded = loadDefinition(config.use ?? entry, baseDir, loaders);
    const wrongParams = mistakesIn(strictly(loaded.definition.params), config.params ?? {}, [
      'functions',
      entry,
      'params',
    ]);
    mistakes.push(...wrongParams);
    return wrongParams.length > 0 ? [] : planEntry(entry, loaded, config, shared);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    mistakes.push({ path: ['functions', entry, ...(config.use ? ['use'] : [])], message });
    return [];
  }
}

/** Defaults stand in for wrong values, which have been reported already. */
function validParts<Shape extends z.ZodRawShape>(shape: Shape, raw: Record<string, unknown>) {
  const valid = Object.entries(shape).filter(
    ([key, schema]) => z.safeParse(schema, raw[key]).success,
  );
  return z.object(shape).parse(Object.fromEntries(valid.map(([key]) => [key, raw[key]])));
}

function nameClashes(functions: readonly PlannedFunction[]): Mistake[] {
  return functions.flatMap((planned) => {
    const first = functions.find(({ name }) => name === planned.name);
    const message = `${planned.name} is already the name of a function of ${first?.entry}`;
    return first === planned ? [] : { path: ['functions', planned.entry], message };
  });
}

function mistakesOfModes(raw: Record<string, unknown>, functions: readonly PlannedFunction[]) {
  const entries = Object.keys(recordIn(raw.functions));
  const known = [...new Set([...entries, ...functions.map(({ name }) => name)])];
  const message = `is not a function; the functions are ${known.join(', ')}`;
  return Object.entries(recordIn(raw.clusters)).flatMap(([name, cluster]) =>
    Object.keys(recordIn(recordIn(cluster).modes))
      .filter((key) => !known.includes(key))
      .map((key) => ({ path: ['clusters', name, 'modes', key], message })),
  );
}
