import type { KubernetesObject } from '../kubernetes/resource.ts';
import { startDeadline } from '../policy/deadline.ts';
import type { Budget, Files, Problem, Program, Rendering } from './model/program.ts';
import { isSameObject, type Stores } from './model/store.ts';
import { presenterFor } from './present.ts';

/** What came of rendering and checking one state. Its messages hold no Secret values. */
export interface Trial {
  /** Absent if rendering failed. */
  readonly files?: Files;
  /** Whether the program would load `files`. */
  readonly loads: boolean;
  /** Why it would not, each with its phase. */
  problems(): string[];
  /** The objects that rendering is known to have failed on. */
  readonly blamed: readonly KubernetesObject[];
  readonly fetchedFor: readonly KubernetesObject[];
  /** Set if it fails only because something that those objects need could not be reached. */
  readonly outage?: string;
  /** Those of `check`, which are for whoever asks. */
  warnings(): string[];
  warningsAbout(object: KubernetesObject): string[];
  readonly timings: { renderMs: number; inspectMs: number; checkMs: number };
}

const MOST_SHOWN = 10;
/** Each round can take a whole timeout. The second is for a URL that a fetched text gives. */
const FETCH_ROUNDS = 2;

/** Rejects once the time runs out, even from within a loop or a regular expression. */
export async function within<T>(budget: Budget, work: () => T): Promise<T> {
  // Not inside the policy's own interruptible start: two interruptions at once lose a promise.
  await Promise.resolve();
  return startDeadline(budget.remainingMs()).run(work);
}

/** Renders, fetches what the templates asked for, and renders again. */
async function renderWhole(program: Program, stores: Stores, budget: Budget): Promise<Rendering> {
  for (let round = 0; ; ) {
    const { waiting, ...rendering } = await within(budget, () => program.render(stores));
    if (!waiting) return rendering;
    const message = rendering.failure ?? '';
    if (round === FETCH_ROUNDS) {
      return { ...rendering, blamed: waiting.owners.map((about) => ({ about, message })) };
    }
    await waiting.load(budget.signal);
    if (!waiting.isPartial) round++;
  }
}

/** Renders these stores and has the program check the result. */
export async function runTrial(program: Program, stores: Stores, budget: Budget): Promise<Trial> {
  const timings = { renderMs: 0, inspectMs: 0, checkMs: 0 };
  async function timed<T>(phase: keyof typeof timings, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    timings[phase] = performance.now() - start;
    return result;
  }
  async function judge({ files, failure }: Rendering): Promise<readonly Problem[]> {
    if (failure !== undefined) return [{ phase: 'render', message: failure }];
    const found = await timed('inspectMs', () =>
      within(budget, () => program.inspect?.(files) ?? []),
    );
    return found.length > 0 ? found : timed('checkMs', () => program.check(files, budget));
  }

  const rendering = await timed('renderMs', () => renderWhole(program, stores, budget));
  const remarks = await judge(rendering);
  const found = remarks.filter(({ warning }) => !warning);
  const warnings = remarks.filter(({ warning }) => warning);
  const { show, showProblem, showWarning } = presenterFor(stores, rendering);
  return {
    files: rendering.failure === undefined ? rendering.files : undefined,
    loads: found.length === 0,
    problems: () => firstFew(found, showProblem, 'problem'),
    blamed: (rendering.blamed ?? []).map(({ about }) => about),
    fetchedFor: rendering.fetchedFor ?? [],
    get outage() {
      return rendering.unjudged ? show(rendering.failure ?? '') : undefined;
    },
    warnings: () => firstFew(warnings, showWarning, 'warning'),
    warningsAbout(object) {
      const own = (rendering.warnings ?? []).filter(({ about }) => isSameObject(about, object));
      return firstFew([...new Set(own.map(({ message }) => message))], show, 'warning');
    },
    timings,
  };
}

function firstFew<T>(all: readonly T[], show: (one: T) => string, noun: string): string[] {
  const left = all.length - MOST_SHOWN;
  const count = left > 0 ? [`and ${left} more ${noun}${left === 1 ? '' : 's'}`] : [];
  return [...all.slice(0, MOST_SHOWN).map((one) => show(one)), ...count];
}
