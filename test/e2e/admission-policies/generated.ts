// Policies and objects for the comparison with an API server. A case's label selects its policy.
// Three things are left out, on which the server promises nothing or has a fault: the order of two
// mutating policies, how often one is invoked again, and a list whose items repeat a key.
import fc from 'fast-check';
import { applied, configMap, jsonPatch, rule } from '../../harness/admission-policies.ts';

const one = fc.constantFrom;
const some = (values, minLength = 0) => fc.shuffledSubarray(values, { minLength });
const few = (item, minLength = 1) => fc.array(item, { minLength, maxLength: 3 });
const partly = (fields, requiredKeys = []) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });
const seldom = (item) => fc.oneof({ weight: 3, arbitrary: one(undefined) }, item);
const named = (names, rest, minLength = 0) =>
  some(names, minLength).chain((chosen) => fc.tuple(...chosen.map(rest)));

const NAMES = ['a', 'b', 'c', 'd'];
const FINALIZERS = NAMES.map((name) => `example.com/${name}`);
const labels = partly({ team: one('red', 'blue'), tier: one('web', 'batch') });

const podSpec = partly(
  {
    containers: named(
      NAMES,
      (name) =>
        partly(
          {
            name: one(name),
            image: one('nginx', 'nginx:1.29', 'ghcr.io/acme/app:2'),
            args: some(['x', 'y']),
            env: named(['A', 'B', 'C'], (key) =>
              partly({ name: one(key), value: one('1', '2') }, ['name']),
            ),
            ports: named([80, 443], (port) =>
              partly({ containerPort: one(port), protocol: one('TCP', 'UDP') }, ['containerPort']),
            ),
            securityContext: partly({ runAsUser: one(0, 1000) }),
          },
          ['name', 'image'],
        ),
      1,
    ),
    hostPID: fc.boolean(),
    nodeSelector: labels,
  },
  ['containers'],
);

const metadata = partly(
  {
    name: one('first', 'second'),
    namespace: one('red', 'blue'),
    labels,
    finalizers: some(FINALIZERS),
  },
  ['name', 'namespace'],
);

const pod = partly({ apiVersion: one('v1'), kind: one('Pod'), metadata, spec: podSpec }, [
  'apiVersion',
  'kind',
  'metadata',
  'spec',
]);

const widget = fc
  .tuple(
    metadata,
    partly({
      tags: some(NAMES),
      steps: some(NAMES),
      parts: named(NAMES, (id) => partly({ id: one(id), colour: one('grey') }, ['id'])),
    }),
  )
  .map(([metadata, spec]) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata, spec }));

/** The folder is given the first two, and has to read the others from the cluster. */
export const PARAMS = [
  configMap({ namespace: 'red', name: 'limits', labels: { set: 'all' } }, { most: '1' }),
  configMap({ namespace: 'red', name: 'other', labels: { set: 'all' } }, { most: '1', x: 'y' }),
  configMap({ namespace: 'blue', name: 'limits', labels: { set: 'all' } }, { most: '3' }),
];

const TESTS = [
  'true',
  'false',
  'object.spec.hostPID == false',
  '!object.spec.?hostPID.orValue(false)',
  "object.metadata.labels.team == 'red'",
  "object.spec.containers.all(c, c.image.contains(':'))",
  'object.spec.containers.exists(c, c.securityContext.runAsUser > 0)',
  "object.spec.containers.all(c, c.imagePullPolicy == 'Always')",
  "request.name == 'first' && request.operation == 'CREATE' && oldObject == null",
  "request.userInfo.username == 'admin' && !has(request.subResource)",
  'params == null || size(object.spec.containers) <= int(params.data.most)',
  "authorizer.serviceAccount('red', 'nobody').group('').resource('pods').check('get').allowed()",
];
const LATER_TESTS = [
  ...TESTS,
  "namespaceObject.metadata.labels.colour == 'red'",
  'variables.count > 2',
  "variables.team == 'blue' || variables.twice < 4",
];
const VARIABLES = [
  { name: 'count', expression: 'size(object.spec.containers)' },
  { name: 'twice', expression: 'variables.count * 2' },
  { name: 'team', expression: 'object.metadata.labels.team' },
];

const validation = partly(
  {
    expression: one(...LATER_TESTS),
    message: one('is not allowed', ' padded '),
    messageExpression: one(
      "'has ' + string(variables.count)",
      "' team ' + string(variables.team)",
      "' '",
      "'two\\nlines'",
      "object.spec.containers.map(c, string(c.name)).join(', ')",
    ),
    reason: one('Forbidden', 'Invalid', 'RequestEntityTooLarge'),
  },
  ['expression'],
);

const paramRef = fc
  .tuple(
    one({ name: 'limits' }, { name: 'absent' }, { selector: { matchLabels: { set: 'all' } } }),
    partly({ namespace: one('red', 'blue') }),
    one('Allow', 'Deny'),
  )
  .map(([pick, where, action]) => ({ ...pick, ...where, parameterNotFoundAction: action }));

const matchResources = seldom(
  partly({
    namespaceSelector: one({ matchLabels: { colour: 'red' } }),
    objectSelector: one({ matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] }),
    resourceRules: one(
      [rule('*:*', { apiVersions: ['*'], scope: 'Namespaced' })],
      [rule('pods/*', { resourceNames: ['first'] })],
      [rule('pods', { operations: ['UPDATE'] })],
    ),
    excludeResourceRules: one([rule('pods', { resourceNames: ['second'] })], [rule('pods/status')]),
  }),
);

const common = {
  paramKind: one({ apiVersion: 'v1', kind: 'ConfigMap' }),
  failurePolicy: one('Fail', 'Fail', 'Ignore'),
  matchConditions: seldom(
    few(one(...TESTS)).map((all) => all.map((expression, at) => ({ name: `c${at}`, expression }))),
  ),
};

const caseOf = (policy, object) =>
  fc.record({ policy, objects: fc.array(object, { minLength: 3, maxLength: 3 }) });

export const validating = caseOf(
  fc.record({
    spec: fc.record({ ...common, variables: one(VARIABLES), validations: few(validation) }),
    binding: fc.oneof(
      fc.record({ matchResources, paramRef: seldom(paramRef) }),
      fc.record({ paramRef }),
      fc.record({ validationActions: one(['Warn'], ['Warn', 'Audit'], ['Audit']) }),
    ),
  }),
  pod,
);

/** A value as CEL's typed structs. The keys of `MAPS` are maps. */
function struct(value, type = 'Object') {
  if (Array.isArray(value)) return `[${value.map((item) => struct(item, type))}]`;
  if (typeof value !== 'object' || /\.(labels|nodeSelector|pin)$/.test(type))
    return JSON.stringify(value);
  const fields = Object.entries(value).map(
    ([key, each]) => `${key}: ${struct(each, `${type}.${key}`)}`,
  );
  return `${type}{${fields}}`;
}

const ownMetadata = partly({ labels, finalizers: some(FINALIZERS) });
const withoutAtomics = ({ nodeSelector: _, containers, ...rest }) => ({
  ...rest,
  containers: containers.map(({ args: __, ...container }) => container),
});
const podConfiguration = partly({
  metadata: ownMetadata,
  spec: fc.oneof({ weight: 6, arbitrary: podSpec.map(withoutAtomics) }, podSpec),
}).map((configuration) => applied(struct(configuration)));

const step = (op, path, rest) =>
  `JSONPatch{op: '${op}', path: '${path}'${rest ? `, ${rest}` : ''}}`;
const index = one(0, 0, 1, 3, -1);
const textPath = fc.oneof(
  one('/metadata/labels/team', '/metadata/labels/example.com~1key', '/spec/nodeSelector/team'),
  index.map((at) => `/spec/containers/${at}/workingDir`),
  fc.tuple(index, one(0, 2, -1, '-')).map(([at, arg]) => `/spec/containers/${at}/args/${arg}`),
);
const patchStep = fc.oneof(
  fc
    .tuple(one('add', 'add', 'replace', 'test'), textPath, one("'red'", 'string(variables.count)'))
    .map(([op, path, value]) => step(op, path, `value: ${value}`)),
  textPath.map((path) => step('remove', path)),
  fc
    .tuple(one('copy', 'move'), textPath, textPath)
    .map(([op, path, from]) => step(op, path, `from: '${from}'`)),
  one(
    step('add', '/metadata/labels/pull', 'value: object.spec.containers[0].imagePullPolicy'),
    step('add', '/metadata/labels/seen', 'value: string(size(object.metadata.labels))'),
    step(
      'add',
      '/metadata/labels/most',
      "value: params == null ? 'none' : string(params.data.most)",
    ),
    step('add', '/metadata/labels/colour', 'value: namespaceObject.metadata.labels.colour'),
    step(
      'add',
      '/spec/containers/0',
      "value: {'name': 'n' + string(variables.count), 'image': 'x'}",
    ),
  ),
);

const mutator = (mutation, rest) =>
  fc.record({
    spec: fc.record({
      failurePolicy: common.failurePolicy,
      mutations: few(mutation),
      ...rest,
    }),
    binding: fc.record({ paramRef: rest.paramKind ? seldom(paramRef) : one(undefined) }),
  });

const podMutation = fc.oneof(
  podConfiguration,
  few(patchStep).map((steps) => jsonPatch(`[${steps}]`)),
);

export const mutating = caseOf(mutator(podMutation, { ...common, variables: one(VARIABLES) }), pod);

export const mutatingWidgets = caseOf(
  mutator(
    partly({
      tags: some(NAMES),
      parts: named(NAMES, (id) => partly({ id: one(id), colour: one('gold') }, ['id'])),
      steps: seldom(seldom(one(['z']))),
      pin: seldom(seldom(one({ at: 'z' }))),
    }).map((spec) => applied(struct(JSON.parse(JSON.stringify({ spec }))))),
    { matchConstraints: one({ resourceRules: [rule('example.com:widgets')] }) },
  ),
  widget,
);
