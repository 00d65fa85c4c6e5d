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
  warningsAbout(object: KubernetesObject): string[];
  readonly timings: { renderMs: number; inspectMs: number; checkMs: number };
}

const MOST_SHOWN = 10;

/** Rejects once the time runs out, even from within a loop or a regular expression. */
export async function within<T>(budget: Budget, work: () => T): Promise<T> {
  // Not inside the policy's own interruptible start: two interruptions at once lose a promise.
  await Promise.resolve();
  return startDeadline(budget.remainingMs()).run(work);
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

  const rendering = await timed('renderMs', () => within(budget, () => program.render(stores)));
  const found = await judge(rendering);
  const { show, showProblem } = presenterFor(stores, rendering);
  return {
    files: rendering.failure === undefined ? rendering.files : undefined,
    loads: found.length === 0,
    problems: () => firstFew(found, showProblem, 'problem'),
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
