import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import {
  authorizerFor,
  CompileError,
  createEnvironment,
  EvaluationError,
  Run,
} from '../../shared/cel/index.ts';
import { parseJson, stringifyJson } from '../../shared/json/codec.ts';
import { startCluster } from '../harness/cluster.ts';
import { describeWith } from '../harness/parts.ts';
import { CORNERS, expressions, OF_LISTS_EXTENSION, specs } from './cel/expressions.ts';

const GENERATED = Number(process.env.CEL_EXPRESSIONS ?? 800);
const BATCH = 40;
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic';
const RESOURCE = { group: 'example.com', version: 'v1', resource: 'samples' };

const cel = createEnvironment({ variables: ['object', 'oldObject', 'request', 'authorizer'] });
const shown = (expression) =>
  `strings.quote('%s %s'.format([type(${expression}), dyn(${expression})]))`;

const sources = [
  ...new Set([...OF_LISTS_EXTENSION, ...CORNERS, ...fc.sample(expressions, GENERATED)]),
];
const cases = fc.sample(specs, sources.length).map((spec, at) => ({
  expression: sources[at],
  object: {
    apiVersion: 'example.com/v1',
    kind: 'Sample',
    metadata: {
      name: `e${at}`,
      namespace: 'default',
      labels: { batch: `b${Math.floor(at / BATCH)}` },
    },
    spec: { ...spec, 'a-b': 1 },
  },
}));
const batches = Array.from({ length: Math.ceil(cases.length / BATCH) }, (_, at) =>
  cases.slice(at * BATCH, (at + 1) * BATCH),
);

function policy(name, spec) {
  const rule = {
    apiGroups: ['example.com'],
    apiVersions: ['*'],
    operations: ['CREATE'],
    resources: ['samples'],
  };
  const objectSelector = { matchLabels: { batch: name } };
  return {
    metadata: { name },
    spec: { matchConstraints: { resourceRules: [rule], objectSelector }, ...spec },
  };
}

/** It fails on the case's own object: with the expression's error, or with its value as a missing key. */
function validation({ expression, object }) {
  const failing = `{'': true}['gives ' + ${shown(expression)}]`;
  return { expression: `object.metadata.name != '${object.metadata.name}' || ${failing}` };
}

/** These errors end in a type or a value as Go prints it. */
const withoutGoTypes = (outcome) =>
  outcome.replace(/^(error: (?:invalid qualifier type|cannot initialize optional)).*/s, '$1');

/** A literal that mixes `dyn` with another type, and a constant part that is sure to fail. */
const LET_THROUGH =
  /expected type '.*dyn.*' but found|but found '.*dyn.*'|program instantiation failed|error during formatting/;

function isRefused(expression) {
  try {
    cel.compile(expression);
    return false;
  } catch (error) {
    if (error instanceof CompileError) return true;
    throw error;
  }
}

describeWith(['kubernetes'], 'CEL beside a real API server', () => {
  let cluster;
  /** The cases that the server does not compile, with its reasons. */
  const refused = new Map();

  async function post(path, body) {
    const headers = { 'content-type': 'application/json' };
    const call = { method: 'POST', path, headers, body: stringifyJson(body) };
    return parseJson((await cluster.transport(call, AbortSignal.timeout(60_000))).body);
  }

  async function theirs({ object }) {
    const { message } = await post(
      '/apis/example.com/v1/namespaces/default/samples?dryRun=All',
      object,
    );
    return message?.replace(/^.*resulted in (error: no such key: (?=gives))?/s, '') ?? 'admitted';
  }

  async function ours({ expression, object }) {
    const userInfo = { username: 'admin', groups: ['system:masters'] };
    const request = { ...object.metadata, operation: 'CREATE', resource: RESOURCE, userInfo };
    const bindings = { object, request, authorizer: authorizerFor(cluster.client, request) };
    const run = new Run();
    try {
      return `gives ${await run.settle(() => cel.compile(shown(expression)).evaluate(bindings, run))}`;
    } catch (error) {
      if (error instanceof EvaluationError) return `error: ${error.message}`;
      if (error instanceof CompileError) return `refused: ${error.message}`;
      throw error;
    }
  }

  /** As a later version of the server would have stored it. */
  async function store(fields) {
    const type = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingAdmissionPolicy',
    };
    const [key, value] = [
      `/registry/validatingadmissionpolicies/${fields.metadata.name}`,
      JSON.stringify({ ...type, ...fields }),
    ].map((text) => Buffer.from(text).toString('base64'));
    const body = JSON.stringify({ key, value });
    expect((await fetch(`${cluster.etcdUrl}/v3/kv/put`, { method: 'POST', body })).ok).toBe(true);
  }

  async function install(batch, name) {
    const variables = batch.map(({ expression }, at) => ({ name: `v${at}`, expression }));
    const trial = await post(
      `${POLICIES}ies?dryRun=All`,
      policy(name, { variables, validations: [{ expression: 'true' }] }),
    );
    for (const { field, message } of trial.details?.causes ?? []) {
      const one = batch[/\d+/.exec(field)[0]];
      if (!OF_LISTS_EXTENSION.includes(one.expression)) refused.set(one, message);
    }
    const validations = batch.filter((one) => !refused.has(one)).map(validation);
    if (validations.length === 0) return;
    await store(policy(name, { validations }));
    await post(`${POLICIES}ybindings`, {
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'] },
    });
  }

  beforeAll(async () => {
    cluster = await startCluster();
    const schema = {
      openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    };
    await post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'samples.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Sample', plural: 'samples' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    for (const [at, batch] of batches.entries()) await install(batch, `b${at}`);
    const last = cases.findLast((one) => !refused.has(one));
    await vi.waitFor(async () => expect(await theirs(last)).toMatch(/^(gives|error)/), {
      timeout: 120_000,
      interval: 500,
    });
  }, 300_000);
  afterAll(() => cluster?.stop());

  test('an expression gives the same value or the same error', async () => {
    const differences = [];
    const seen = { gives: 0, error: 0 };
    for (const one of cases.filter((each) => !refused.has(each))) {
      const wanted = await theirs(one);
      const found = await ours(one);
      seen[/^\w+/.exec(wanted)[0]]++;
      if (withoutGoTypes(found) !== withoutGoTypes(wanted)) {
        differences.push({ expression: one.expression, any: one.object.spec.any, wanted, found });
      }
    }
    expect(differences).toEqual([]);
    expect(seen.gives).toBeGreaterThan(GENERATED / 2);
    expect(seen.error).toBeGreaterThan(GENERATED / 10);
  }, 300_000);

  test('what the server does not compile is refused, but for two kinds of mistake', () => {
    const accepted = [...refused]
      .filter(([{ expression }, why]) => !isRefused(expression) && !LET_THROUGH.test(why))
      .map(([{ expression }, why]) => ({ expression, why }));
    expect(accepted).toEqual([]);
    expect(refused.size).toBeGreaterThan(GENERATED / 20);
  });
});
