import { type CheckerResult, runChecker } from '../../../shared/dry-run/checker.ts';
import type { Budget, Files, Problem } from '../../../shared/dry-run/model/program.ts';
import { Unavailable } from '../../../shared/errors/unavailable.ts';
import { quickProblems } from './quick-checks.ts';
import { sandboxProblems } from './sandbox.ts';
import { parseLines } from './syntax.ts';

export const MAIN_FILE = 'haproxy.cfg';

const SUMMARY = /Error\(s\) found in configuration file|Fatal errors found in configuration/;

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
