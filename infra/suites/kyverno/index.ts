// Runs a `kyverno-test.yaml`. Its policies go through the loader and the code that a webhook runs.
import { describeError } from '../../../shared/errors/describe.ts';
import { isRecord } from '../../../shared/json/values.ts';
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';
import type { CaseResult, SuiteFormat } from '../suite.ts';
import { type Conclusion, compare, meantBy } from './compare.ts';
import {
  describeSubject,
  isRuleNamed,
  policyNamed,
  resourcesNamed,
  type Subject,
  subjectsOf,
} from './expectations.ts';
import { besideFile, checked, objectsIn } from './files.ts';
import { placed, readInputs } from './inputs.ts';
import { type ExpectedResult, type Test, testSchema } from './schema.ts';
import { type Finding, type Session, startSession } from './session.ts';

const notRun = (message: string): Conclusion => ({ outcome: 'not-run', message });

export const kyvernoTests: SuiteFormat = {
  // The oldest tests say neither their version nor their kind.
  recognises: (document) =>
    isRecord(document) &&
    (document.kind === undefined
      ? 'policies' in document && 'results' in document
      : document.kind === 'Test' && /^(cli\.)?kyverno\.io\//.test(String(document.apiVersion))),

  async *run(document, file): AsyncIterable<CaseResult> {
    const test = checked(document, testSchema, file);
    const conclude = concluding(test, file);
    for (const expected of test.results) {
      const group = [expected.policy, expected.rule].filter(Boolean).join('/');
      for (const subject of subjectsOf(expected)) {
        yield {
          test: group,
          name: describeSubject(subject),
          ...(await conclude(expected, subject)),
        };
      }
    }
    for (const at of test.checks.keys()) {
      const reason = 'assertion trees are not run; state it under `results`';
      yield { test: 'checks', name: `checks[${at}]`, ...notRun(reason) };
    }
  },
};

function concluding(test: Test, file: string) {
  const read = new Map<string, UnknownObject[]>();
  function objectsOf(...given: (string | undefined)[]): UnknownObject[] | undefined {
    const paths = given.flatMap((path) => path || []);
    for (const path of paths.filter((one) => !read.has(one))) {
      const objects = objectsIn(besideFile(file, path)).map(placed);
      if (objects.length === 0) throw new Error(`${path} holds no object to compare with`);
      read.set(path, objects);
    }
    return paths.length > 0 ? paths.flatMap((path) => read.get(path) ?? []) : undefined;
  }
  const started = (async () => startSession(readInputs(test, file)))();
  started.catch(() => {});
  return (expected: ExpectedResult, subject: Subject) =>
    started
      .then((session) => conclusionOf(session, expected, subject, objectsOf))
      .catch((error: unknown) => notRun(describeError(error)));
}

async function conclusionOf(
  { inputs, loaded, find }: Session,
  expected: ExpectedResult,
  subject: Subject,
  objectsOf: (...paths: (string | undefined)[]) => UnknownObject[] | undefined,
): Promise<Conclusion> {
  const resources = resourcesNamed(subject, inputs.resources);
  const document = policyNamed(expected, inputs.policies, resources);
  const policy = document && loaded.get(document);
  if (!policy) return notRun(`the test's files have no policy ${expected.policy}`);
  if ('refusal' in policy) return notRun(policy.refusal);
  if (policy.rules && !policy.rules.some((rule) => isRuleNamed(expected.rule, rule))) {
    return notRun(`the policy has no rule ${expected.rule ?? 'at all'}`);
  }
  if (resources.length === 0) return notRun(absenceOf(subject, inputs.test));
  const expectation = {
    status: expected.result ?? expected.status ?? 'pass',
    rule: expected.rule,
    mutates: policy.mutates,
    patched: objectsOf(expected.patchedResources, expected.patchedResource),
    generated: objectsOf(expected.generatedResource, ...expected.generatedResources),
  };
  const findings: Finding[] = [];
  for (const resource of resources)
    findings.push(await find(document, resource, expected.operation));
  const conclusions = meantBy(expectation, findings).map((one) => compare(expectation, one));
  return conclusions.find(({ outcome }) => outcome !== 'passed') ?? (conclusions[0] as Conclusion);
}

function absenceOf(subject: Subject, test: Test): string {
  return test.httpPayloads.length + test.envoyPayloads.length > 0
    ? 'only Kubernetes objects and JSON are judged, and the test has other payloads'
    : `the test's files have no resource ${describeSubject(subject)}`;
}
