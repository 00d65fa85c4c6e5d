import type { LiveWeb } from '../../../shared/dry-run/http/web.ts';
import type { Files, Problem, Program } from '../../../shared/dry-run/model/program.ts';
import { describeObject, type Stores } from '../../../shared/dry-run/model/store.ts';
import { describeObjects, findRejected, without } from '../../../shared/dry-run/rejected.ts';
import { runTrial, type Trial } from '../../../shared/dry-run/trial.ts';
import { readStores } from '../../../shared/dry-run/watch.ts';
import type { JobContext } from '../../../shared/index.ts';
import { describeViolation } from '../../../shared/policy/decision.ts';
import type { Params } from '../api/params.ts';
import type { Spec } from '../api/template-config.ts';
import { watchesOf } from '../api/watches.ts';
import { loadHaproxy } from '../rendering/program.ts';
import { failuresOfTests } from '../rendering/validation-tests.ts';

export const LARGEST_SECRET = 1_048_576;

type Context = JobContext<Params & { readonly leaveOutRejected: boolean }>;

/** Why nothing is published. `remedy` quotes nothing that was rendered. */
export class Refusal extends Error {
  readonly remedy: string;

  constructor(reasons: readonly string[], remedy: string) {
    super(`nothing was published: ${[...reasons, remedy].join('\n')}`);
    this.remedy = remedy;
  }
}

export interface Output {
  readonly files: Files;
  /** Why the files were made without some objects, and which. */
  readonly leftOut?: { readonly reasons: readonly string[]; readonly remedy: string };
}

/** The files that pass every phase, from a config that passes its tests. */
export async function validOutput(spec: Spec, web: LiveWeb, context: Context): Promise<Output> {
  const { watches, mistakes } = watchesOf(spec, context.params);
  if (mistakes.length > 0) {
    throw new Refusal(mistakes.map(describeViolation), 'repair spec.watchedResources');
  }
  const haproxy = await loadHaproxy(spec, context, { ...context.params, web });
  const program: Program = {
    ...haproxy,
    inspect: (files) => problemsOfSize(files) ?? haproxy.inspect?.(files) ?? [],
  };
  const output = await render(program, await readStores(context.cluster, watches), context);
  // The config's own webhook fails open, so its tests may never have run.
  for await (const failure of failuresOfTests(spec, { haproxy, watches, budget: context })) {
    throw new Refusal([describeViolation(failure)], `repair ${failure.field}`);
  }
  return output;
}

async function render(given: Program, stores: Stores, context: Context): Promise<Output> {
  const { resources, leaveOutRejected } = context.params;
  const { program, separable } = notingSeparable(given);
  const trial = await runTrial(program, stores, context);
  if (trial.loads) return { files: filesOf(trial, context) };
  const suspectKinds = resources.filter(({ guard }) => guard).map(({ kind }) => kind);
  const rejected = await findRejected(program, stores, context, { trial, suspectKinds });
  const remedy = `repair ${rejected.length > 0 ? describeObjects(rejected) : 'the templates'}`;
  const reasons = trial.problems();
  const mayGo = leaveOutRejected || rejected.every((one) => separable.has(describeObject(one)));
  if (!mayGo || rejected.length === 0) throw new Refusal(reasons, remedy);
  const rest = await runTrial(program, without(stores, rejected), context);
  if (!rest.loads) throw new Refusal(reasons, remedy);
  return { files: filesOf(rest, context), leftOut: { reasons, remedy } };
}

function filesOf(trial: Trial, { log }: Context): Files {
  const warnings = trial.warnings();
  if (warnings.length > 0) log('the validators warn', { warnings });
  return trial.files ?? new Map();
}

/**
 * The objects that never hold up the others: those that the templates reject by name, and those
 * whose fetched text can turn bad without any review.
 */
function notingSeparable(program: Program) {
  const separable = new Set<string>();
  function render(stores: Stores) {
    const rendering = program.render(stores);
    const { blamed = [], fetchedFor = [] } = rendering;
    for (const object of [...blamed.map(({ about }) => about), ...fetchedFor]) {
      separable.add(describeObject(object));
    }
    return rendering;
  }
  return { program: { ...program, render }, separable };
}

export function sizeOf(files: Files): number {
  return [...files.values()].reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}

/** As a phase of the trial, so that the search for rejected objects finds one that is too large. */
function problemsOfSize(files: Files): Problem[] | undefined {
  const size = sizeOf(files);
  const message = `the output is ${size} bytes, and a Secret holds ${LARGEST_SECRET}`;
  return size > LARGEST_SECRET ? [{ phase: 'size', message }] : undefined;
}
