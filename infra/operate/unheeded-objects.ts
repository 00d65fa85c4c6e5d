import type { CustomResourceDefinitionSpec } from 'kubernetes-types/apiextensions/v1.js';
import { absentIfNotFound } from '../../shared/cluster/api.ts';
import type { ClusterReader } from '../../shared/cluster/client.ts';
import { defineResource, type KubernetesObject } from '../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition } from '../../shared/kubernetes/resources.ts';
import { UNHEEDED_ANNOTATION } from '../../shared/policy/unheeded.ts';
import type { Fault } from './probe.ts';

const MOST_NAMED = 5;

/** The stored objects of each kind that its function installs but does not act on. */
export async function unheededObjects(
  prerequisites: readonly (KubernetesObject & { spec?: CustomResourceDefinitionSpec })[],
  client: ClusterReader,
): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const { kind, metadata, spec } of prerequisites) {
    const remedy = metadata.annotations?.[UNHEEDED_ANNOTATION];
    if (!remedy || !spec || kind !== CustomResourceDefinition.kind) continue;
    // A CRD that is missing is reported as drift.
    const names = (await storedNames(client, spec).catch(absentIfNotFound)) ?? [];
    if (names.length === 0) continue;
    const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    const shown = names.slice(0, MOST_NAMED).join(', ') + rest;
    faults.push({ problem: `nothing acts on the stored ${spec.names.kind} ${shown}`, remedy });
  }
  return faults;
}

async function storedNames(
  client: ClusterReader,
  { group, names: { kind, plural }, versions }: CustomResourceDefinitionSpec,
): Promise<string[]> {
  const version = versions.find(({ served }) => served)?.name;
  if (!version) return [];
  const resource = defineResource({ group, version, kind, plural });
  const names: string[] = [];
  for await (const page of client.pages(resource, { metadataOnly: true })) {
    for (const { metadata } of page) {
      names.push([metadata.namespace, metadata.name].filter(Boolean).join('/'));
    }
  }
  return names;
}
