import { NAME_LABEL } from '../../shared/kubernetes/names.ts';
import { isSameKind, kindOf, type Resource } from '../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition, Namespace } from '../../shared/kubernetes/resources.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { runMutators } from '../../shared/simulator/admit.ts';
import { definedResource } from '../../shared/simulator/kinds.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import type { Labels, Simulator } from '../../shared/simulator/simulator.ts';
import type { ReportEntry } from '../report/format.ts';
import { type AppliedInput, applyInput, isReadBy } from './applied-input.ts';
import { type CreationOptions, creationRequests } from './creation.ts';
import { entriesFor } from './judge.ts';
import { type Manifest, manifestsIn } from './manifests.ts';
import type { Source } from './sources.ts';
import { doubtsAboutType } from './unserved.ts';

export interface CheckOptions extends CreationOptions {
  /** Of each namespace that is neither in the input nor in the cluster. */
  readonly namespaceLabels?: Labels;
}

interface Judge {
  readonly simulator: Simulator;
  readonly applied?: AppliedInput;
}

/**
 * Judges each manifest as a CREATE. It holds one document in memory at a time, and the objects
 * that bear on others.
 */
export async function* checkSources(
  sources: readonly Source[],
  options: CheckOptions,
): AsyncGenerator<ReportEntry> {
  // These two say something about other objects, wherever in the input they come.
  const isContext = (type: Resource) => (each: Manifest['object']) =>
    isSameKind(kindOf(each), type);
  const [isNamespace, isDefinition] = [isContext(Namespace), isContext(CustomResourceDefinition)];
  const context: Manifest['object'][] = [];
  for (const object of objectsIn(sources, /\b(Namespace|CustomResourceDefinition)/)) {
    if (isNamespace(object) || isDefinition(object)) context.push(object);
  }
  const defined = context.filter(isDefinition).map(definedResource);
  const requestToCreate = creationRequests(options, defined);
  const namespaces = await Promise.all(context.filter(isNamespace).map(requestToCreate));
  const requests = async function* () {
    for (const object of objectsIn(sources)) yield await requestToCreate(object);
  };
  const judges: Judge[] = [];
  for (const offline of options.simulators) {
    judges.push(await prepare(offline, options, namespaces, requests));
  }
  yield* judges.flatMap(({ applied }) => applied?.problems ?? []);
  for (const source of sources) {
    for (const entry of manifestsIn(source)) {
      if (!('object' in entry)) yield entry;
      else {
        const request = await requestToCreate(entry.object);
        yield* doubtsAboutType(request, entry, options.simulators);
        yield* await judgeManifest(judges, request, entry);
      }
    }
  }
}

function* objectsIn(sources: readonly Source[], only?: RegExp): Generator<Manifest['object']> {
  for (const source of sources) {
    for (const entry of manifestsIn(source, only)) if ('object' in entry) yield entry.object;
  }
}

async function prepare(
  offline: Simulator,
  { cluster, namespaceLabels }: CheckOptions,
  namespaces: readonly AdmissionRequest[],
  requests: () => AsyncIterable<AdmissionRequest>,
): Promise<Judge> {
  const before = cluster ? readingCluster(offline, cluster.transport) : offline;
  const simulator = await withNamespaces(before, namespaces, namespaceLabels);
  const reads = offline.policies.some(({ bound }) => bound.declaration.access?.length);
  if (!cluster || !reads) return { simulator };
  const readable: AdmissionRequest[] = [];
  for await (const request of requests()) if (isReadBy(offline, request)) readable.push(request);
  return { simulator, applied: await applyInput(simulator, cluster, readable) };
}

function judgeManifest(judges: readonly Judge[], request: AdmissionRequest, manifest: Manifest) {
  const simulators = judges.map(({ simulator, applied }) =>
    applied ? { ...simulator, connect: applied.connectFor(request) } : simulator,
  );
  const live = judges.flatMap(({ applied }) => applied?.live ?? []);
  return entriesFor(request, simulators, live, manifest);
}

/** A Namespace in the input has the labels that it will have once it is applied. */
async function withNamespaces(
  simulator: Simulator,
  namespaces: readonly AdmissionRequest[],
  assumed: Labels | undefined,
): Promise<Simulator> {
  const written = new Map<string | undefined, Labels | undefined>();
  const objects = new Map<string | undefined, AdmissionRequest['object']>();
  for (const sent of namespaces) {
    const { request } = await runMutators(simulator, sent);
    objects.set(sent.name, request.object);
    written.set(sent.name, { ...written.get(sent.name), ...request.object?.metadata?.labels });
  }
  return {
    ...simulator,
    howToGiveLabels: 'put that Namespace in the input, or pass --namespace-labels',
    knownNamespace(name) {
      const labels = written.get(name) ?? assumed;
      const object = objects.get(name);
      const metadata = { ...object?.metadata, name, labels: { ...labels, [NAME_LABEL]: name } };
      return labels && { apiVersion: 'v1', kind: 'Namespace', ...object, metadata };
    },
    async namespaceLabels(name) {
      const stored = await simulator.namespaceLabels?.(name);
      return written.has(name) ? { ...stored, ...written.get(name) } : (stored ?? assumed);
    },
  };
}
