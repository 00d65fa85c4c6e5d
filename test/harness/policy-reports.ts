const fieldsOf = (type, ...names) => Object.fromEntries(names.map((name) => [name, { type }]));
const record = (properties, required) => ({ type: 'object', properties, required });
const OUTCOMES = ['pass', 'fail', 'warn', 'error', 'skip'];

const report = record({
  scope: record(fieldsOf('string', 'apiVersion', 'kind', 'namespace', 'name', 'uid')),
  summary: record(fieldsOf('integer', ...OUTCOMES)),
  results: {
    type: 'array',
    items: record(
      {
        ...fieldsOf('string', 'source', 'policy', 'rule', 'category', 'message'),
        result: { type: 'string', enum: OUTCOMES },
        scored: { type: 'boolean' },
        timestamp: record(fieldsOf('integer', 'seconds', 'nanos'), ['seconds', 'nanos']),
        properties: { type: 'object', additionalProperties: { type: 'string' } },
      },
      ['policy'],
    ),
  },
});

/** CRDs with the fields of wgpolicyk8s.io/v1alpha2 that Policy Reporter reads. Any other is refused. */
export const REPORT_DEFINITIONS = Object.entries({
  PolicyReport: 'Namespaced',
  ClusterPolicyReport: 'Cluster',
}).map(([kind, scope]) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.wgpolicyk8s.io` },
  spec: {
    group: 'wgpolicyk8s.io',
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      { name: 'v1alpha2', served: true, storage: true, schema: { openAPIV3Schema: report } },
    ],
  },
}));
