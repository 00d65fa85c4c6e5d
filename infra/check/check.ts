import { isSameKind, kindOf, type Resource } from '../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition, Namespace } from '../../shared/kubernetes/resources.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { runMutators } from '../../shared/simulator/admit.ts';
import { definedResource } from '../../shared/simulator/kinds.ts';
import { readingCluster } from '../../shared/simulator/live.ts';
import type { Labels, Simulator } from '../../shared/simulator/simulator.ts';
import type { ReportEntry } from '../report/format.ts';
import { type CreationOptions, creationRequests } from './creation.ts';
import { judge } from './judge.ts';
import { manifestsIn } from './manifests.ts';
import type { Source } from './sources.ts';

/** Judges each manifest as a CREATE, holding one document in memory at a time. */
export async function* checkSources(
  sources: readonly Source[],
  options: CreationOptions,
): AsyncGenerator<ReportEntry> {
  const { cluster } = options;
  // These two say something about other objects, wherever in the input they come.
  const context = sources.flatMap((source) =>
    [...manifestsIn(source, /\b(Namespace|CustomResourceDefinition)/)].flatMap((manifest) =>
      'object' in manifest ? [manifest.object] : [],
    ),
  );
  const ofKind = (wanted: Resource) => context.filter((each) => isSameKind(kindOf(each), wanted));
  const requestToCreate = creationRequests(
    options,
    ofKind(CustomResourceDefinition).map(definedResource),
  );
  const namespaces = await Promise.all(ofKind(Namespace).map(requestToCreate));
  const simulators: Simulator[] = [];
  for (const offline of options.simulators) {
    const simulator = cluster ? readingCluster(offline, cluster.transport) : offline;
    simulators.push(await withNamespaces(simulator, namespaces));
  }
  for (const source of sources) {
    for (const manifest of manifestsIn(source)) {
      if ('message' in manifest) yield manifest;
      else yield* judge(simulators, await requestToCreate(manifest.object), manifest);
    }
  }
}

/** A Namespace in the input has the labels that it will have once it is applied. */
async function withNamespaces(
  simulator: Simulator,
  namespaces: readonly AdmissionRequest[],
): Promise<Simulator> {
  const written = new Map<string | undefined, Labels | undefined>();
  for (const sent of namespaces) {
    const { request } = await runMutators(simulator, sent);
    written.set(sent.name, { ...written.get(sent.name), ...request.object?.metadata?.labels });
  }
  return {
    ...simulator,
    async namespaceLabels(name) {
      const stored = await simulator.namespaceLabels?.(name);
      return written.has(name) ? { ...stored, ...written.get(name) } : stored;
    },
  };
}
