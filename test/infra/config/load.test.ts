import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { modeIn } from '../../../infra/config/deployment.ts';
import { configJsonSchema } from '../../../infra/config/json-schema.ts';
import { loadDeployment } from '../../../infra/config/load.ts';
import { packagePath } from '../../../infra/package-root.ts';
import { configFile } from '../../harness/files.ts';

function problemsIn(config, files) {
  const file = configFile(config, files);
  try {
    loadDeployment(file);
    return [];
  } catch (error) {
    return error.message.replaceAll(file, 'gatehouse.yaml').split('\n');
  }
}
const policyWith = (fields, define = 'defineValidator') => `
  import * as z from 'zod';
  import * as gatehouse from 'gatehouse';
  export default gatehouse.${define}({ on: [gatehouse.Pod], validate() {}, run() {}, ${fields} });`;
const own = (entry = {}) => ({ functions: { own: { use: './own.ts', ...entry } } });

test('three mistakes are all reported, each with its file and line', () => {
  const config = `name: platform
functions:
  pod-naming:
    mode: enforced
    params:
      pattern: "(kuku"
clusters:
  prod:
    mods: {}
`;
  expect(problemsIn(config)).toEqual([
    'gatehouse.yaml:4: functions["pod-naming"].mode: must be one of enforce, warn, audit, off (found "enforced")',
    'gatehouse.yaml:6: functions["pod-naming"].params.pattern: must be a valid regular expression (found "(kuku")',
    'gatehouse.yaml:9: clusters.prod.mods: unknown key; the keys here are stack, standby, context, params, modes, auth, commonName, access, installOnDeploy',
  ]);
});

const naming = (entry) => ({ functions: { 'pod-naming': { params: { pattern: 'a' }, ...entry } } });
test.each([
  ['is not a built-in', { functions: { 'pod-namer': {} } }],
  ['there is no file', own()],
  ['params.pattern: is required', { functions: { 'pod-naming': null } }],
  [
    'put it in quotes (found 2)',
    { functions: { 'default-labels': { params: { labels: { version: 2 } } } } },
  ],
  [
    'must be a label key',
    { functions: { 'default-labels': { params: { labels: { 'a b': 'c' } } } } },
  ],
  [
    'lower-case letters',
    { functions: { '../Escape': { use: 'pod-naming', params: { pattern: 'a' } } } },
  ],
  ['must be at most 30 (found 31)', naming({ timeoutSeconds: 31 })],
  ['does not apply to a webhook', naming({ everyMinutes: 1 })],
  [
    'cannot exceed reservedConcurrency',
    naming({ reservedConcurrency: 1, provisionedConcurrency: 2 }),
  ],
  ['would exempt everything', naming({ exemptions: [{ reason: 'why not', labels: {} }] })],
  [
    'must be a date',
    naming({ exemptions: [{ reason: 'r', names: ['a'], expires: '01/02/2030' }] }),
  ],
  [
    'needs values with In',
    naming({ objectSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
  ],
  [
    'is not a function; the functions are pod-naming',
    { ...naming(), clusters: { prod: { modes: { naming: 'warn' } } } },
  ],
  ['needs at least one cluster', { ...naming(), clusters: {} }],
  ['mtls needs a domain', { ...naming(), clusters: { prod: { auth: 'mtls' } } }],
  ['needs access.eks', { ...naming(), clusters: { prod: { installOnDeploy: true } } }],
  ['must be a file of PEM certificates', { ...naming(), caBundleFile: 'gatehouse.yaml' }],
  ['is empty', '# nothing yet\n'],
  [':3: a second document starts here', 'name: a\n---\nname: b\n'],
  [':2: Map keys must be unique', 'name: a\nname: b\n'],
  ['larger than 1000000 bytes', '#'.repeat(1_000_001)],
  ['circular', 'name: a\nfunctions: &loop { a: *loop }\n'],
])('says "%s"', (message, config) => {
  expect(problemsIn(config)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['own.ts:1: Expected identifier', 'export default {{'],
  ['must `export default`', 'export const policy = 1;'],
  ['at import', 'throw new Error("at import");'],
  ['only a job may write', policyWith("access: [{ resource: gatehouse.Pod, verbs: ['delete'] }]")],
])("says of a user's policy: %s", (message, source) => {
  expect(problemsIn(own(), { 'own.ts': source })).toEqual([expect.stringContaining(message)]);
});

test("a misspelt param is caught although the policy's schema would drop it", () => {
  const files = { 'own.ts': policyWith('params: z.object({ max: z.number().default(1) })') };
  expect(problemsIn(own({ params: { maks: 2 } }), files)).toEqual([
    expect.stringContaining('params.maks: unknown key; the keys here are max'),
  ]);
});

const clean =
  'name: platform\nfunctions:\n  pod-naming:\n    mode: off\n    params: { pattern: kuku }\nclusters:\n  prod: {}\n';
test.each([
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['CR', `# top\n${clean}`.replaceAll('\n', '\r')],
  ['a BOM', `\uFEFF${clean}`],
  ['comments and empty documents', `# top\n---\n---\n${clean}---\n# end\n`],
  ['a bare key', clean.replace('prod: {}', 'prod:')],
  ['a merge key', clean.replace('mode: off', '<<: { mode: off }')],
  ['JSON', JSON.stringify(parse(clean))],
])('%s changes nothing', (_, text) => {
  expect(loadDeployment(configFile(text)).config).toEqual(loadDeployment(configFile(clean)).config);
});

test('a policy about Secrets warns until the config decides', () => {
  const warnings = (entry) =>
    loadDeployment(configFile(own(entry), { 'own.ts': policyWith('on: [gatehouse.Secret]') }))
      .warnings;
  expect([warnings(), warnings({ sendSecrets: true }), warnings({ sendSecrets: false })]).toEqual([
    [expect.stringContaining('own will not see Secrets')],
    [],
    [],
  ]);
});

test('a job that writes does not run in a trial', () => {
  const job = policyWith(
    "everyMinutes: 1, access: [{ resource: gatehouse.Pod, verbs: ['delete'] }]",
    'defineJob',
  );
  const { clusters, functions } = loadDeployment(
    configFile({ ...own(), clusters: { a: {}, b: { modes: { own: 'warn' } } } }, { 'own.ts': job }),
  );
  expect(clusters.map((cluster) => modeIn(cluster, functions[0]))).toEqual(['enforce', 'off']);
});

test("the editors' schema is current (`npm run schema`), and knows the built-ins' params", () => {
  const schema = JSON.parse(readFileSync(packagePath('gatehouse.schema.json'), 'utf8'));
  expect(schema).toEqual(configJsonSchema());
  const accepts = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  expect(accepts(parse(clean))).toBe(true);
  expect(accepts(parse(clean.replace('prod: {}', 'prod:')))).toBe(true);
  expect(accepts(parse(clean.replace('pattern', 'patern')))).toBe(false);
});

test('a match condition that does not compile is reported at its line and column', () => {
  const config = `name: platform
functions:
  pod-naming:
    params: { pattern: a }
    matchConditions:
      - name: fine
        expression: authorizer.path('/').check('get').allowed() || quantity('1').isInteger()
      - name: misspelt
        expression: |
          has(object.spec) &&
            objet.spec.hostNetwork
`;
  expect(problemsIn(config)).toEqual([
    `gatehouse.yaml:11:13: functions["pod-naming"].matchConditions[1].expression: undeclared reference to 'objet'`,
  ]);
});
