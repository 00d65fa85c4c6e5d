import { Option } from 'commander';
import type { CaseResult } from '../../suites/suite.ts';
import { describeTotals, TEST_REPORTS } from '../../test-runs/reports.ts';
import { runTests, totalsOf } from '../../test-runs/run.ts';
import { collect, commandWithoutConfig } from '../options.ts';
import { output, tell } from '../terminal.ts';

interface Options {
  readonly output: keyof typeof TEST_REPORTS;
  readonly exclude?: readonly string[];
  readonly verbose?: boolean;
}

const PROGRESS_INTERVAL_MS = 1000;
const EXIT_CODES_HELP = `
Exit code:
  0  Every case passed, or is one that its file skips.
  1  A case failed.
  2  A case could not be run, or a path holds no test.`;

export const test = commandWithoutConfig(
  'test',
  "Run Gatekeeper's and Kyverno's test files as they are",
  ['test policies/', 'test policies/ --output junit > tests.xml'],
)
  .argument('<path...>', 'test files, or folders with suite.yaml or kyverno-test.yaml below them')
  .addOption(
    new Option('-o, --output <format>', 'the report, on standard output')
      .choices(Object.keys(TEST_REPORTS))
      .default('text'),
  )
  .option('--exclude <glob>', 'files and folders to leave out; repeatable', collect)
  .option('--verbose', 'also list each case that passes')
  .addHelpText('after', EXIT_CODES_HELP)
  .action(async (paths: string[], options: Options) => {
    const report = TEST_REPORTS[options.output](options.verbose ?? false);
    const all: CaseResult[] = [];
    let toldAt = 0;
    output.write(report.start);
    for await (const result of runTests(paths, options.exclude)) {
      output.write(report.add(result));
      for (const one of result.cases) all.push(one);
      if (Date.now() - toldAt < PROGRESS_INTERVAL_MS) continue;
      toldAt = Date.now();
      tell(`${all.length} cases so far, up to ${result.file}`);
    }
    const totals = totalsOf(all);
    output.write(report.end(totals));
    if (options.output !== 'text') tell(describeTotals(totals));
    process.exitCode = totals['not-run'] > 0 ? 2 : Number(totals.failed > 0);
  });
