import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReader, ClusterWriter } from '../../shared/cluster/client.ts';
import { isRecord, jsonEqual } from '../../shared/json/values.ts';
import { type KubernetesObject, kindOf, type Resource } from '../../shared/kubernetes/resource.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  CustomResourceDefinition,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
} from '../../shared/kubernetes/resources.ts';
import { CLUSTER_LABEL, isOwnedBy, ownerSelector, STACK_LABEL } from '../manifests/ownership.ts';
import { identityOf } from '../manifests/prerequisites.ts';
import {
  WEBHOOK_CONFIGURATIONS,
  type WebhookConfiguration,
  webhookName,
} from '../manifests/webhook-configuration.ts';
import { failedCallIn } from './own-webhooks.ts';

/** A deployment's objects in one cluster. */
export interface Installation {
  readonly client: ClusterWriter;
  readonly deployment: string;
  report(line: string): void;
}

/** CRDs are never pruned, because deleting one would delete the users' objects with it. */
const PRUNED: readonly Resource[] = [
  ClusterRoleBinding,
  RoleBinding,
  ClusterRole,
  Role,
  Secret,
  ServiceAccount,
];

export async function resourceOf(
  client: ClusterReader,
  object: KubernetesObject,
): Promise<Resource> {
  const { group, version, kind } = kindOf(object);
  const resource = (await client.discover(group, version)).find((served) => served.kind === kind);
  if (!resource) throw new Error(`the cluster does not serve ${object.apiVersion} ${kind}`);
  return resource;
}

export async function applyPrerequisites(
  { client, deployment, report }: Installation,
  objects: readonly KubernetesObject[],
): Promise<void> {
  for (const object of objects) {
    const { name = '', namespace } = object.metadata;
    const resource = await resourceOf(client, object);
    const before = await client.get(resource, { name, namespace });
    const after = await client.apply(resource, object, 'gatehouse').catch((error: unknown) => {
      // Even a write that changes nothing is sent to the webhooks, and this run may be repairing them.
      const failure = failedCallIn(error, webhookName(deployment, ''));
      if (!failure) throw error;
      if (before && holds(before, object)) return before;
      throw new Error(
        `an installed webhook fails, and so blocks ${identityOf(object)}: ${failure}; run \`gatehouse uninstall\`, and then install again`,
      );
    });
    if (resource.kind === CustomResourceDefinition.kind) await waitUntilServed(client, name);
    const changed = before?.metadata.resourceVersion !== after.metadata.resourceVersion;
    report(`${identityOf(object)} ${describeChange(before, changed)}`);
  }
}

/** The server adds defaults and status, so only what was applied is compared. */
export function holds(live: unknown, applied: unknown): boolean {
  if (Array.isArray(live) && Array.isArray(applied)) {
    return live.length === applied.length && applied.every((item, at) => holds(live[at], item));
  }
  if (isRecord(live) && isRecord(applied))
    return Object.entries(applied).every(([key, value]) => holds(live[key], value));
  // The server also leaves out values that are empty or false.
  return (
    live === applied ||
    (live === undefined && [false, '', [], {}].some((zero) => jsonEqual(zero, applied)))
  );
}

async function waitUntilServed(client: ClusterReader, name: string): Promise<void> {
  for (let attempt = 0; attempt < 150; attempt++) {
    const { status } = (await client.get(CustomResourceDefinition, { name })) ?? {};
    if (
      status?.conditions?.some(
        (condition) => condition.type === 'Established' && condition.status === 'True',
      )
    )
      return;
    await sleep(200);
  }
  throw new Error(`the cluster did not start serving ${name}`);
}

/** Deletes the accounts and RBAC of this deployment that are not in `wanted`, and returns them. */
export async function prunePrerequisites(
  { client, deployment, report }: Installation,
  wanted: readonly KubernetesObject[],
): Promise<KubernetesObject[]> {
  const keep = new Set(wanted.map(identityOf));
  const deleted: KubernetesObject[] = [];
  for (const resource of PRUNED) {
    const owned = await client.list(resource, {
      labelSelector: ownerSelector(deployment),
      metadataOnly: true,
      withoutManagedFields: true,
      // A tenant can copy our label, onto a name that no URL could carry or no terminal show.
      where: ({ metadata }) => /^\P{C}{1,253}$/u.test(metadata.name ?? ''),
    });
    for (const object of owned.filter((found) => !keep.has(identityOf(found)))) {
      await client.delete(resource, object.metadata);
      report(`${identityOf(object)} deleted`);
      deleted.push(object);
    }
  }
  return deleted;
}

export async function installedConfigurations(
  client: ClusterReader,
  deployment: string,
): Promise<WebhookConfiguration[]> {
  const found = await Promise.all(
    WEBHOOK_CONFIGURATIONS.map((resource) => client.get(resource, { name: deployment })),
  );
  return found.filter((configuration) => configuration !== undefined);
}

/** Guards against the wrong kubectl context, and against another tool's object of the same name. */
export async function requireOwnConfigurations(
  { client, deployment }: Installation,
  cluster: string | undefined,
): Promise<void> {
  for (const configuration of await installedConfigurations(client, deployment)) {
    const { labels } = configuration.metadata;
    if (!isOwnedBy(deployment, labels)) {
      throw new Error(
        `${identityOf(configuration)} was not made by Gatehouse; delete it, or choose another name`,
      );
    }
    if (cluster && labels?.[CLUSTER_LABEL] !== cluster) {
      throw new Error(
        `this kubeconfig's cluster is installed as ${labels?.[CLUSTER_LABEL]}, not ${cluster}; check --context`,
      );
    }
  }
}

/** Makes the cluster's configurations exactly `wanted`, each in one write. */
export async function applyConfigurations(
  { client, deployment, report }: Installation,
  wanted: readonly WebhookConfiguration[],
  annotations?: Record<string, string>,
): Promise<void> {
  for (const resource of WEBHOOK_CONFIGURATIONS) {
    const live = await client.get(resource, { name: deployment });
    const next = wanted.find(({ kind }) => kind === resource.kind);
    if (next) {
      const annotated = annotations ? withAnnotations(next, annotations) : next;
      const changed = await replace(client, resource, live, annotated);
      report(`${identityOf(next)} ${describeChange(live, changed)}`);
    } else if (live) {
      await client.delete(resource, { name: deployment });
      report(`${identityOf(live)} deleted`);
    }
  }
}

/** Server-side apply is avoided here: it would keep a stale webhook that another tool had applied. */
async function replace(
  client: ClusterWriter,
  resource: Resource<WebhookConfiguration>,
  live: WebhookConfiguration | undefined,
  next: WebhookConfiguration,
): Promise<boolean> {
  if (!live) return Boolean(await client.create(resource, next));
  // Those of the default stack do not have this label.
  const { [STACK_LABEL]: _, ...kept } = live.metadata.labels ?? {};
  const labels = { ...kept, ...next.metadata.labels };
  const merged = { ...live, metadata: { ...live.metadata, labels }, webhooks: next.webhooks };
  const { annotations } = next.metadata;
  const updated = annotations ? withAnnotations(merged, annotations) : merged;
  return !jsonEqual(live, updated) && Boolean(await client.update(resource, updated));
}

function withAnnotations(
  configuration: WebhookConfiguration,
  added: Record<string, string>,
): WebhookConfiguration {
  const { metadata } = configuration;
  const annotations = { ...metadata.annotations, ...added };
  return { ...configuration, metadata: { ...metadata, annotations } };
}

function describeChange(before: object | undefined, changed: boolean): string {
  if (!before) return 'created';
  return changed ? 'updated' : 'unchanged';
}
