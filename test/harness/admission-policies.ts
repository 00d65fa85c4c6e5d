const V1 = 'admissionregistration.k8s.io/v1';

export function rule(resource, rest = {}) {
  const [apiGroup, plural] = resource.includes(':') ? resource.split(':') : ['', resource];
  const operations = ['CREATE', 'UPDATE'];
  return { apiGroups: [apiGroup], apiVersions: ['v1'], resources: [plural], operations, ...rest };
}

/** A policy about Pods unless it says otherwise, and its binding. With `mutations` it mutates. */
export function boundPolicy(name, spec, binding = {}) {
  const [apiVersion, kind, ofPolicy, ofBinding] = spec.mutations
    ? [`${V1}beta1`, 'MutatingAdmissionPolicy', { reinvocationPolicy: 'Never' }, {}]
    : [V1, 'ValidatingAdmissionPolicy', {}, { validationActions: ['Deny'] }];
  const matchConstraints = { resourceRules: [rule('pods')] };
  return [
    { apiVersion, kind, metadata: { name }, spec: { matchConstraints, ...ofPolicy, ...spec } },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata: { name },
      spec: { policyName: name, ...ofBinding, ...binding },
    },
  ];
}

export const jsonPatch = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } });

export const applied = (expression) => ({
  patchType: 'ApplyConfiguration',
  applyConfiguration: { expression },
});

export function configMap(metadata, data = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data };
}

const text = { type: 'string' };

/** A custom kind with each type of list and map, and a default. */
export const WIDGETS = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              spec: {
                type: 'object',
                properties: {
                  size: { type: 'integer', default: 2 },
                  steps: { type: 'array', items: text },
                  tags: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
                  pin: {
                    type: 'object',
                    additionalProperties: text,
                    'x-kubernetes-map-type': 'atomic',
                  },
                  parts: {
                    type: 'array',
                    'x-kubernetes-list-type': 'map',
                    'x-kubernetes-list-map-keys': ['id'],
                    items: {
                      type: 'object',
                      required: ['id'],
                      properties: { id: text, colour: text },
                    },
                  },
                },
              },
            },
          },
        },
      },
    ],
  },
};
