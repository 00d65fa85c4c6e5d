import type { Condition } from 'kubernetes-types/meta/v1.js';
import * as z from 'zod/mini';
import { defineResource, type ObjectOf, type Resource } from '../../../shared/index.ts';
import { GROUP } from './keys.ts';

export const HIERARCHY_NAME = 'hierarchy';
export const CONFIG_NAME = 'config';
export const MODES = ['Propagate', 'AllowPropagate', 'Remove', 'Ignore'] as const;
export const ANCHOR_STATES = ['Missing', 'Ok', 'Conflict', 'Forbidden'] as const;

export type Mode = (typeof MODES)[number];
export type AnchorState = (typeof ANCHOR_STATES)[number];

const text = z.optional(z.string());
const entries = z.optional(z.array(z.object({ key: z.string(), value: text })));

export const anchorSpec = z.object({ labels: entries, annotations: entries });
export const hierarchySpec = z.extend(anchorSpec, {
  parent: text,
  allowCascadingDeletion: z.optional(z.boolean()),
});
const configEntry = z.object({
  group: text,
  resource: z.string(),
  mode: z.optional(z.enum([...MODES, ''])),
});
export const configSpec = z.object({ resources: z.optional(z.array(configEntry)) });

const amounts = z.record(z.string(), z.union([z.string(), z.number(), z.bigint()]));
export const quotaSpec = z.object({ hard: z.optional(amounts) });

/** Quantities, by the name of a resource. */
export type Amounts = z.output<typeof amounts>;
/** The labels and annotations that a namespace passes on to its subtree. */
export type MetadataSpec = z.output<typeof anchorSpec>;
export type ConfigEntry = z.output<typeof configEntry>;

export interface ResourceStatus {
  group: string;
  version: string;
  resource: string;
  mode: Mode;
  numSourceObjects?: number;
  numPropagatedObjects?: number;
}

const served = { group: GROUP, version: 'v1alpha2' };

export const HierarchyConfiguration = defineResource<{
  spec?: z.output<typeof hierarchySpec>;
  status?: { children?: string[]; conditions?: Condition[] };
}>({ ...served, kind: 'HierarchyConfiguration', plural: 'hierarchyconfigurations' });

export const SubnamespaceAnchor = defineResource<{
  spec?: MetadataSpec;
  status?: { status?: AnchorState };
}>({ ...served, kind: 'SubnamespaceAnchor', plural: 'subnamespaceanchors' });

export const HNCConfiguration = defineResource<{
  spec?: z.output<typeof configSpec>;
  status?: { resources?: ResourceStatus[]; conditions?: Condition[] };
}>({ ...served, kind: 'HNCConfiguration', plural: 'hncconfigurations', scope: 'Cluster' });

export const HierarchicalResourceQuota = defineResource<{
  spec?: z.output<typeof quotaSpec>;
  status?: { hard?: Amounts; used?: Amounts; requestsSummary?: string; limitsSummary?: string };
}>({ ...served, kind: 'HierarchicalResourceQuota', plural: 'hierarchicalresourcequotas' });

export type Quota = ObjectOf<typeof HierarchicalResourceQuota>;
export type Hierarchy = ObjectOf<typeof HierarchyConfiguration>;
export type Anchor = ObjectOf<typeof SubnamespaceAnchor>;
export type Config = ObjectOf<typeof HNCConfiguration>;

export function typeOf({ group, version, kind }: Resource) {
  return { apiVersion: `${group}/${version}`, kind };
}

/** `secrets` or `networkpolicies.networking.k8s.io`, as kubectl and CRDs spell it. */
export function fullName({ group, plural }: { group?: string; plural: string }): string {
  return group ? `${plural}.${group}` : plural;
}
