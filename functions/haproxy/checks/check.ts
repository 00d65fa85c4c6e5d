import { type CheckerResult, runChecker } from '../../../shared/dry-run/checker.ts';
import type { Budget, Files, Problem, Program } from '../../../shared/dry-run/model/program.ts';
import { Unavailable } from '../../../shared/errors/unavailable.ts';
import type { Allowances, Validator } from '../api/outside.ts';
import { quickProblems } from './quick-checks.ts';
import { Remapping } from './remap.ts';
import { sandboxProblems } from './sandbox.ts';
import { parseLines } from './syntax.ts';
import { askValidators } from './validators.ts';

export const MAIN_FILE = 'haproxy.cfg';

const SUMMARY = /Error\(s\) found in configuration file|Fatal errors found in configuration/;

/** Every phase after rendering. HAProxy's see the files with what the operator lists remapped. */
export function checksFor(
  allowed?: Allowances,
  validators: readonly Validator[] = [],
): Pick<Program, 'inspect' | 'check'> {
  const { paths = [], mountPath, variables = {} } = allowed ?? {};
  const listsAny = paths.length + Object.keys(variables).length > 0 || mountPath;
  // HAProxy must be given the very copy that was inspected.
  const copies = new WeakMap<Files, Remapping>();
  function copyOf(files: Files): Pick<Remapping, 'restore'> & { files: Files } {
    if (!allowed || !listsAny) return { files, restore: String };
    const copy = copies.get(files) ?? new Remapping(files, MAIN_FILE, allowed);
    copies.set(files, copy);
    return copy;
  }
  return {
    inspect: (files) => inspect(copyOf(files).files),
    async check(files, budget) {
      const copy = copyOf(files);
      const problems = await check(copy.files, budget);
      if (problems.length === 0) return askValidators(validators, files, budget);
      return problems.map((problem) => ({ ...problem, message: copy.restore(problem.message) }));
    },
  };
}

/** Everything that can be said without running HAProxy. It must not run unless this is empty. */
export function inspect(files: Files): Problem[] {
  const lines = parseLines(files.get(MAIN_FILE) ?? '');
  return [...sandboxProblems(files, MAIN_FILE, lines), ...quickProblems(MAIN_FILE, lines)];
}

/** The verdict of `haproxy -c`. */
export async function check(files: Files, { signal }: Budget): Promise<Problem[]> {
  const args = ['-c', '-f', MAIN_FILE];
  const result = await runChecker({ program: 'haproxy', args, files, signal });
  return result.code === 0 ? [] : alertsIn(result);
}

function alertsIn({ code, output }: CheckerResult): Problem[] {
  const entries = output.split(/^(?=\[[A-Z]+\])/m).map((entry) => entry.trimEnd());
  const alerts = entries.filter((entry) => entry.startsWith('[ALERT]'));
  const specific = alerts.filter((alert) => !SUMMARY.test(alert));
  if (alerts.length > 0) return (specific.length > 0 ? specific : alerts).map(problemOf);
  if (code === 2) {
    return [{ phase: 'semantic', message: 'HAProxy would not start: nothing listens; add a bind' }];
  }
  throw new Unavailable(`haproxy ended with code ${code} and no alert; build its layer again`);
}

function problemOf(alert: string): Problem {
  const [, line] = /\bhaproxy\.cfg:(\d+)/.exec(alert) ?? [];
  return {
    phase: 'semantic',
    // Without the process ID, so that one fault always reads the same.
    message: alert.replace(/^\[ALERT\][^:]*: (config : )?/, '[ALERT] '),
    at: line ? { file: MAIN_FILE, line: Number(line) } : undefined,
  };
}
