import { styleText } from 'node:util';
import { json, jsonItems, markup, visible } from '../report/escape.ts';
import { element, suite } from '../report/xml.ts';
import type { CaseResult } from '../suites/suite.ts';
import { type FileResult, type Totals, totalsOf } from './run.ts';

/** A report gives its text in parts, so that each file is shown when it has run. */
export interface TestReport {
  readonly start: string;
  add(result: FileResult): string;
  end(totals: Totals): string;
}

const COLOURS = { passed: 'green', failed: 'red', skipped: 'cyan', 'not-run': 'yellow' } as const;

export function describeTotals(totals: Totals): string {
  const { passed, failed, skipped } = totals;
  return `${passed} passed, ${failed} failed, ${skipped} skipped, ${totals['not-run']} not run`;
}

const titleOf = ({ test, name }: CaseResult) => [test, name].filter(Boolean).join(' › ');

function textReport(verbose: boolean): TestReport {
  const blockOf = (file: string, result: CaseResult) => {
    const { outcome, message } = result;
    const heading = [styleText(COLOURS[outcome], outcome), visible(file), visible(titleOf(result))];
    const lines = message?.split('\n').map((line) => `  ${visible(line)}`) ?? [];
    return `${[heading.filter(Boolean).join('  '), ...lines].join('\n')}\n`;
  };
  return {
    start: '',
    add: ({ file, cases }) =>
      cases
        .filter(({ outcome }) => verbose || outcome !== 'passed')
        .map((result) => blockOf(file, result))
        .join(''),
    end: (totals) => `${styleText('bold', describeTotals(totals))}\n`,
  };
}

function jsonReport(): TestReport {
  const items = jsonItems();
  return {
    start: '{"results":[',
    add: ({ file, cases }) => items(cases.map((result) => ({ file, ...result }))),
    end: ({ 'not-run': notRun, ...totals }) => `\n],"totals":${json({ ...totals, notRun })}}\n`,
  };
}

const JUNIT_ELEMENTS = { passed: '', failed: 'failure', skipped: 'skipped', 'not-run': 'error' };

function junitReport(): TestReport {
  const caseOf = (file: string, result: CaseResult) => {
    const { outcome, message = '' } = result;
    const detail = JUNIT_ELEMENTS[outcome];
    const content = detail && element(detail, { message: message.split('\n')[0] }, markup(message));
    return element('testcase', { classname: file, name: titleOf(result) || file, file }, content);
  };
  return {
    start: '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="gatehouse test">\n',
    add({ file, cases }) {
      const { failed: failures, skipped, 'not-run': errors } = totalsOf(cases);
      const counts = { tests: cases.length, failures, skipped, errors };
      return suite(
        { name: file, ...counts },
        cases.map((result) => caseOf(file, result)),
      );
    },
    end: () => '</testsuites>\n',
  };
}

export const TEST_REPORTS = {
  text: textReport,
  json: jsonReport,
  junit: junitReport,
} satisfies Record<string, (verbose: boolean) => TestReport>;
