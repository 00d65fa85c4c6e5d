import { titleOf } from '../../shared/policy/label.ts';
import type { Result } from '../../shared/simulator/result.ts';
import { describeProblem, type Problem } from '../problems.ts';
import { markup } from './escape.ts';
import {
  describeObject,
  describeVerdict,
  type Format,
  type Heading,
  type PassedOver,
  placeOf,
  type ReportedObject,
  remarksOf,
} from './format.ts';
import { element, suite } from './xml.ts';

/** A suite for each object and a case for each policy, so that a suite's counts are known at once. */
export function junitFormat({ command, scope }: Heading): Format {
  const timestamp = scope?.time.toISOString().slice(0, 19);
  const originOf = ({ cluster }: ReportedObject) => ({
    hostname: cluster ?? scope?.clusters[0]?.name,
    timestamp,
  });
  return {
    start: `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="gatehouse ${command}">\n`,
    add: (reported) => (reported.results.length > 0 ? suiteOf(reported, originOf(reported)) : ''),
    end: ({ problems, passedOver }) =>
      [
        problems.length > 0 ? suiteOfProblems(problems) : '',
        passedOver.length > 0 ? suiteOfPassedOver(passedOver) : '',
        '</testsuites>\n',
      ].join(''),
  };
}

function suiteOf(reported: ReportedObject, origin: Record<string, string | undefined>): string {
  const { results } = reported;
  const count = (wanted: string) => results.filter(({ verdict }) => verdict === wanted).length;
  const counts = { tests: results.length, failures: count('deny'), skipped: count('skip') };
  const cases = results.map((result) => caseOf(reported, result));
  return suite({ name: describeObject(reported), ...counts, errors: 0, ...origin }, cases);
}

function caseOf(reported: ReportedObject, result: Result): string {
  const { file, line } = reported;
  const remarks = remarksOf(result);
  const message = remarks[0]?.text;
  const details = remarks
    .map((remark) => describeProblem({ file, line: remark.line ?? line, message: remark.text }))
    .join('\n');
  const output = details && element('system-out', {}, markup(details));
  const content = {
    deny: element('failure', { message, type: 'deny' }, markup(details)),
    skip: element('skipped', { message }),
    warn: output,
    pass: output,
  }[result.verdict];
  const name = `${titleOf(result)}${result.was ? ` (${describeVerdict(result)})` : ''}`;
  return element(
    'testcase',
    { classname: describeObject(reported), name, ...placeOf(reported) },
    content,
  );
}

function suiteOfProblems(problems: readonly Problem[]): string {
  const cases = problems.map((problem) => {
    const { file, line, message } = problem;
    const error = element('error', { message }, markup(describeProblem(problem)));
    return element(
      'testcase',
      { classname: 'not judged', name: file ?? message, file, line },
      error,
    );
  });
  const { length } = problems;
  return suite(
    { name: 'not judged', tests: length, failures: 0, skipped: 0, errors: length },
    cases,
  );
}

function suiteOfPassedOver(parts: readonly PassedOver[]): string {
  const name = 'passed over';
  const cases = parts.map(({ file, line, reason }) =>
    element(
      'testcase',
      { classname: name, name: file ?? reason, file, line },
      element('skipped', { message: reason }),
    ),
  );
  const { length } = parts;
  return suite({ name, tests: length, failures: 0, skipped: length, errors: 0 }, cases);
}
