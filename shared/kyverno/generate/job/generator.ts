// What the job needs to know of a rule that generates objects, in whichever language it is written.
import type { ClusterReader } from '../../../cluster/client.ts';
import type { Permission } from '../../../cluster/permissions.ts';
import type { Resource, UnknownObject } from '../../../kubernetes/resource.ts';
import type { AwsPermission } from '../../../policy/declaration.ts';
import type { AdmissionRequest } from '../../../review/request.ts';

/** Objects of one kind. The group and the plural may be `*`, and the cluster is then asked. */
export interface Place {
  readonly resource: Resource;
  /** @default every namespace */
  readonly namespace?: string;
}

/** Plain JSON, worked out at load. The job's RBAC and its wake webhooks follow from it. */
export interface GeneratorPlan {
  /** Such as `ClusterPolicy/name/rule`. What it makes is marked with this, so it must not change. */
  readonly id: string;
  /** Each with the `operations` that fire it, which default to CREATE and UPDATE. */
  readonly triggers: readonly Resource[];
  readonly makes: readonly Place[];
  /** What it copies. With `synchronize`, a write to one of them wakes the job. */
  readonly sources: readonly (Place & { readonly name?: string })[];
  /** What else `generate` reads. */
  readonly access: readonly Permission[];
  readonly aws?: readonly AwsPermission[];
  /** The names of the roles that its bindings refer to. @default any, if it makes bindings */
  readonly boundRoles?: readonly string[];
  /** Of a namespaced policy: its triggers, and all that it makes, are in this namespace. */
  readonly namespace?: string;
  readonly synchronize: boolean;
  readonly generateExisting: boolean;
  /** With `synchronize`: what it made stays when the rule is removed. */
  readonly outlivesRule: boolean;
  /** With `synchronize`: fields that others add are kept. */
  readonly serverSideApply?: boolean;
  /** What another generator made can be its trigger. */
  readonly followsGenerated?: boolean;
}

/**
 * The objects that should exist for a trigger, each with its name and namespace. With `synchronize`,
 * whatever else was made for it is deleted, so `[]` is the answer for one that does not match.
 * `undefined` leaves everything as it is, as for a trigger that an exception covers.
 */
export type Generated = readonly UnknownObject[] | undefined;

export interface Generator extends GeneratorPlan {
  /**
   * The request is a CREATE or an UPDATE of the trigger as it is stored now. It has no `oldObject`
   * and no requester. If this throws, nothing changes for the trigger, and it is tried again.
   */
  generate(request: AdmissionRequest, cluster: ClusterReader): Promise<Generated>;
}
