// Runs the suites of `gator verify`, through the loader and the policies that a webhook has.
import { dirname, isAbsolute, join } from 'node:path';
import { describeError } from '../../../shared/errors/describe.ts';
import { isRecord } from '../../../shared/json/values.ts';
import { type KubernetesObject, kindOf } from '../../../shared/kubernetes/resource.ts';
import type { ClusterPolicy } from '../../../shared/policy/deployed.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { contentsOf, readDocuments } from '../../loaders/documents.ts';
import { InputError } from '../../problems.ts';
import { describeMistake, mistakesIn } from '../../yaml/mistakes.ts';
import type { CaseResult, SuiteFormat } from '../suite.ts';
import { clusterHolding, decisionsOn, policiesFrom } from '../trial.ts';
import { failuresOf } from './assertions.ts';
import { requestOf } from './request.ts';
import { type Case, suiteSchema, type Test } from './schema.ts';

type Outcome = Pick<CaseResult, 'outcome' | 'message'>;
type Find = (key: string, path: string | null | undefined) => string;

export const gatekeeperSuites: SuiteFormat = {
  recognises: (document) =>
    isRecord(document) &&
    document.kind === 'Suite' &&
    String(document.apiVersion).startsWith('test.gatekeeper.sh/'),
  async *run(document, file) {
    const mistakes = mistakesIn(suiteSchema, document);
    if (mistakes.length > 0) {
      throw new InputError(mistakes.map((one) => ({ file, message: describeMistake(one) })));
    }
    const find: Find = (key, path) => {
      if (!path || isAbsolute(path)) throw new Error(`${key} must be a path relative to the suite`);
      return join(dirname(file), path);
    };
    const { skip, tests } = suiteSchema.parse(document);
    for (const test of tests ?? []) yield* runTest({ ...test, skip: skip || test.skip }, find);
  },
};

async function* runTest(test: Test, find: Find): AsyncIterable<CaseResult> {
  const attempt = async (name: string, skip: unknown, run: () => Outcome | Promise<Outcome>) => ({
    test: test.name,
    name,
    ...(skip ? { outcome: 'skipped' as const } : await outcomeOf(run)),
  });
  if (test.invalid) {
    yield attempt('the constraint is invalid', test.skip, () => expectInvalid(test, find));
    return;
  }
  const cases = test.cases ?? [];
  let policies: ClusterPolicy[] | undefined;
  const load = () => (policies ??= policiesFrom(documentsOf(test, find, cases)));
  if (cases.length === 0) {
    yield attempt('the constraint is valid', test.skip, () => load() && { outcome: 'passed' });
  }
  for (const one of cases) {
    yield attempt(one.name, test.skip || one.skip, () => runCase(one, load(), find));
  }
}

async function outcomeOf(run: () => Outcome | Promise<Outcome>): Promise<Outcome> {
  try {
    return await run();
  } catch (error) {
    return { outcome: 'not-run', message: reasonIn(error) };
  }
}

/** A problem without a file is advice about a config, and a suite has none. */
function reasonIn(error: unknown): string {
  const located = error instanceof InputError ? error.problems.filter(({ file }) => file) : [];
  return describeError(located.length > 0 ? new InputError(located) : error);
}

function documentsOf(test: Test, find: Find, cases: readonly Case[]): FolderDocument[] {
  const first = (key: 'template' | 'constraint', group: string) => {
    const [found] = readDocuments([find(key, test[key])]);
    if (found && kindOf(found.object).group === group) return found;
    throw new Error(`${test[key]} does not begin with a ${key}`);
  };
  const template = first('template', 'templates.gatekeeper.sh');
  return [
    template,
    first('constraint', 'constraints.gatekeeper.sh'),
    ...(test.expansion ? readDocuments([find('expansion', test.expansion)]) : []),
    { ...template, object: syncSetFor(cases, find) },
  ];
}

/** Whatever a case lists as inventory is synced. A file that cannot be read fails its own case. */
function syncSetFor(cases: readonly Case[], find: Find) {
  const gvks = cases.flatMap((one) => {
    try {
      return inventoryOf(one, find).map(kindOf);
    } catch {
      return [];
    }
  });
  const apiVersion = 'syncset.gatekeeper.sh/v1alpha1';
  return { apiVersion, kind: 'SyncSet', metadata: { name: 'inventory' }, spec: { gvks } };
}

/** Only a fault of the constraint counts: a template that cannot run here proves nothing. */
function expectInvalid(test: Test, find: Find): Outcome {
  const documents = documentsOf(test, find, []);
  try {
    policiesFrom(documents);
  } catch (error) {
    const located = error instanceof InputError ? error.problems.filter(({ file }) => file) : [];
    const kind = `${documents[1]?.object.kind}/`;
    if (located.length === 0 || !located.every(({ message }) => message.startsWith(kind)))
      throw error;
    return { outcome: 'passed' };
  }
  return { outcome: 'failed', message: 'expected the constraint to be invalid, and it is valid' };
}

async function runCase(one: Case, policies: ClusterPolicy[], find: Find): Promise<Outcome> {
  if (!one.assertions?.length) throw new Error('it has no assertions');
  const [object, another] = objectsIn(find('object', one.object));
  if (!object || another) throw new Error(`${one.object} must hold exactly one object`);
  const cluster = clusterHolding(inventoryOf(one, find));
  const { decisions } = await decisionsOn(policies, requestOf(object), cluster);
  const failure = decisions.find((decision) => decision.failure)?.failure;
  if (failure) throw new Error(failure.detail.split('\n    at ')[0]);
  if (decisions.length < policies.length) throw new Error('Gatehouse is never sent such a request');
  const messages = decisions.flatMap(({ violations }) => violations.map(({ message }) => message));
  const failures = failuresOf(one.assertions, messages);
  if (failures.length === 0) return { outcome: 'passed' };
  const found = messages.map((message) => `violation: ${message}`);
  return { outcome: 'failed', message: [...failures, ...found].join('\n') };
}

function inventoryOf({ inventory }: Case, find: Find): KubernetesObject[] {
  return (inventory ?? []).flatMap((path) =>
    objectsIn(find('inventory', path)).map((object) => {
      if (typeof object.apiVersion === 'string' && object.kind) {
        return { metadata: {}, ...object } as KubernetesObject;
      }
      throw new Error(`an object in ${path} has no apiVersion or no kind`);
    }),
  );
}

/** Unlike a policy, an object under test needs no name. */
function objectsIn(file: string): Record<string, unknown>[] {
  return contentsOf(file).map((found) => {
    if ('object' in found) return found.object;
    if (isRecord(found.value)) return found.value;
    throw new InputError([{ file, line: found.line, message: found.message }]);
  });
}
