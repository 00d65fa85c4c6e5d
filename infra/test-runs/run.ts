import { basename } from 'node:path';
import { describeError } from '../../shared/errors/describe.ts';
import { manifestFilesUnder } from '../files/walk.ts';
import type { CaseResult } from '../suites/suite.ts';
import { parseYaml, readText } from '../yaml/read.ts';
import { FORMATS } from './formats.ts';

const MAX_FILE_BYTES = 100_000_000;
const TEST_FILE = /^(suite|kyverno-test)\.ya?ml$/i;
/** A test may have any name, if it says what it is. */
const STATES_A_TEST = /["' ](test\.gatekeeper\.sh|cli\.kyverno\.io)\//;
/** Kyverno's tests are often in hidden folders, so only these are left out. */
const LEFT_OUT = /^(\.git|\.gatehouse|node_modules|cdk\.out)$/;

export interface FileResult {
  readonly file: string;
  readonly cases: readonly CaseResult[];
}

export type Totals = Record<CaseResult['outcome'], number>;

/** The results of each test file below the paths. A path without any has a case that says so. */
export async function* runTests(
  paths: readonly string[],
  exclude: readonly string[] = [],
): AsyncGenerator<FileResult> {
  const casesIn = new Map<string, number>();
  for (const path of paths) {
    let found = 0;
    for (const file of manifestFilesUnder([path], { exclude, leftOut: LEFT_OUT })) {
      if (!casesIn.has(file)) {
        const cases = await casesOf(file, file === path || TEST_FILE.test(basename(file)));
        casesIn.set(file, cases.length);
        if (cases.length > 0) yield { file, cases };
      }
      found += casesIn.get(file) ?? 0;
    }
    if (found === 0)
      yield { file: path, cases: [notRun('it holds no suite.yaml or kyverno-test.yaml')] };
  }
}

async function casesOf(file: string, isMeantAsTest: boolean): Promise<CaseResult[]> {
  const cases: CaseResult[] = [];
  let isTest = isMeantAsTest;
  try {
    const text = readText(file, MAX_FILE_BYTES);
    if (!isTest && !STATES_A_TEST.test(text)) return [];
    isTest ||= /\bkind["']?: *["']?(Suite|Test)\b/.test(text);
    for (const { value } of parseYaml(text, file, '1.1')) {
      const format = FORMATS.find((one) => one.recognises(value));
      for await (const result of format?.run(value, file) ?? []) cases.push(result);
    }
  } catch (error) {
    return isTest ? [...cases, notRun(describeError(error))] : [];
  }
  const isEmpty = isTest && cases.length === 0;
  return isEmpty ? [notRun('it holds no case of a Gatekeeper Suite or of a Kyverno Test')] : cases;
}

function notRun(message: string): CaseResult {
  return { test: '', name: '', outcome: 'not-run', message };
}

export function totalsOf(cases: readonly CaseResult[]): Totals {
  const totals = { passed: 0, failed: 0, skipped: 0, 'not-run': 0 };
  for (const { outcome } of cases) totals[outcome]++;
  return totals;
}
