import type { JSONSchemaProps as Schema } from 'kubernetes-types/apiextensions/v1.js';
import type { Resource, UnknownObject } from '../../../shared/index.ts';
import { unheeded } from '../../../shared/policy/unheeded.ts';
import {
  ANCHOR_STATES,
  CONFIG_NAME,
  fullName,
  HIERARCHY_NAME,
  HierarchicalResourceQuota,
  HierarchyConfiguration,
  HNCConfiguration,
  MODES,
  SubnamespaceAnchor,
} from './kinds.ts';
import type { Params } from './params.ts';

const text: Schema = { type: 'string' };
const count: Schema = { type: 'integer', minimum: 0 };
const oneOf = (values: readonly string[]): Schema => ({ type: 'string', enum: [...values] });
const listOf = (items: Schema, description: string): Schema => ({
  type: 'array',
  items,
  description,
});
const record = (properties: Record<string, Schema>, required?: string[]): Schema => ({
  type: 'object',
  properties,
  ...(required && { required }),
});

// Server-side apply leaves `null` behind when it removes the last field, such as a parent.
const specOf = (fields: Record<string, Schema>): Schema => ({ ...record(fields), nullable: true });

const entry = record({ key: text, value: text }, ['key']);
const passedOn = {
  labels: listOf(entry, 'Labels for the namespace and its descendants. Keys must be managed.'),
  annotations: listOf(entry, 'The same for annotations.'),
};

const conditions = listOf(
  record(
    {
      type: text,
      status: oneOf(['True', 'False', 'Unknown']),
      reason: text,
      message: text,
      lastTransitionTime: { type: 'string', format: 'date-time' },
      observedGeneration: count,
    },
    ['type', 'status'],
  ),
  'What was wrong at the last pass of the reconciler.',
);

const configured = { group: text, resource: text, mode: oneOf([...MODES, '']) };

interface Definition {
  readonly description: string;
  readonly properties: Record<string, Schema>;
  readonly shortNames?: string[];
  /** Further keys for the one version. */
  readonly version?: object;
}

function crdOf(resource: Resource, definition: Definition): UnknownObject {
  const { group, version: name, kind, plural, scope } = resource;
  const { description, properties, shortNames, version } = definition;
  const openAPIV3Schema = {
    description,
    ...record({ apiVersion: text, kind: text, metadata: { type: 'object' }, ...properties }),
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: fullName(resource) },
    spec: {
      group,
      scope,
      names: { kind, plural, singular: kind.toLowerCase(), ...(shortNames && { shortNames }) },
      versions: [{ name, served: true, storage: true, schema: { openAPIV3Schema }, ...version }],
    },
  };
}

const column = (name: string, jsonPath: string) => ({ name, type: 'string', jsonPath });

export const crds = [
  crdOf(HierarchyConfiguration, {
    description: "A namespace's place in the hierarchy.",
    properties: {
      metadata: record({ name: oneOf([HIERARCHY_NAME]) }),
      spec: specOf({
        parent: { ...text, description: 'The parent namespace. Without one, this is a root.' },
        allowCascadingDeletion: {
          type: 'boolean',
          description: 'Lets a deletion here or below take subnamespaces with it.',
        },
        ...passedOn,
      }),
      status: record({ children: listOf(text, 'The direct children, sorted.'), conditions }),
    },
    version: {
      // Lets a review find the children of a namespace without listing every hierarchy.
      selectableFields: [{ jsonPath: '.spec.parent' }],
      additionalPrinterColumns: [
        column('Parent', '.spec.parent'),
        column('Problem', '.status.conditions[0].reason'),
      ],
    },
  }),
  crdOf(SubnamespaceAnchor, {
    description: 'Asks for a child namespace of the same name.',
    shortNames: ['subns'],
    properties: { spec: specOf(passedOn), status: record({ status: oneOf(ANCHOR_STATES) }) },
    version: { additionalPrinterColumns: [column('Status', '.status.status')] },
  }),
  crdOf(HNCConfiguration, {
    description: 'Which kinds propagate beside Roles and RoleBindings.',
    properties: {
      metadata: record({ name: oneOf([CONFIG_NAME]) }),
      spec: specOf({
        resources: listOf(record(configured, ['resource']), 'An empty mode means Propagate.'),
      }),
      status: record({
        resources: listOf(
          record({
            ...configured,
            version: text,
            numSourceObjects: count,
            numPropagatedObjects: count,
          }),
          'The kinds that the last pass of the reconciler covered.',
        ),
        conditions,
      }),
    },
  }),
];

const amounts = (description: string): Schema => ({
  type: 'object',
  additionalProperties: { 'x-kubernetes-int-or-string': true } as Schema,
  description,
});

const quotaCrd = crdOf(HierarchicalResourceQuota, {
  description: 'Limits what a namespace and its descendants use together.',
  shortNames: ['hrq'],
  properties: {
    spec: specOf({ hard: amounts('The limits, as in a ResourceQuota.') }),
    status: record({
      hard: amounts('The limits that are in effect.'),
      used: amounts('What the subtree used at the last pass of the reconciler.'),
      requestsSummary: text,
      limitsSummary: text,
    }),
  },
  version: {
    additionalPrinterColumns: [
      column('Request', '.status.requestsSummary'),
      column('Limit', '.status.limitsSummary'),
    ],
  },
});

export const QUOTAS_ARE_OFF =
  'set the param quotas to true in gatehouse.yaml, or delete the HierarchicalResourceQuota';

/** It is installed either way, as HNC does, so that quotas which have no effect can be found. */
export function crdsFor({ quotas }: Params): UnknownObject[] {
  return [...crds, quotas ? quotaCrd : unheeded(quotaCrd, QUOTAS_ARE_OFF)];
}
