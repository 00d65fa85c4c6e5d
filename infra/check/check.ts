import type { Resource } from '../../shared/kubernetes/resource.ts';
import { isSameKind, type KubernetesObject, kindOf } from '../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition, Namespace } from '../../shared/kubernetes/resources.ts';
import { type RequestOptions, requestFor } from '../../shared/review/request-for.ts';
import { admit, type Creation, runMutators } from '../../shared/simulator/chain.ts';
import { withServerDefaults } from '../../shared/simulator/defaults.ts';
import type { Labels, Setting } from '../../shared/simulator/hook.ts';
import { builtInResource, definedResource, findResource } from '../../shared/simulator/kinds.ts';
import { liveSetting } from '../../shared/simulator/live-setting.ts';
import type { Kubeconfig } from '../operate/kubeconfig.ts';
import { type Finding, type Judge, judge } from './judge.ts';
import { manifestsIn } from './manifests.ts';
import type { Panel } from './panel.ts';
import type { Source } from './sources.ts';

export interface CheckOptions extends Pick<RequestOptions, 'namespace' | 'user'> {
  /** The config and, to list what would flip, the one that would replace it. */
  readonly panels: readonly Panel[];
  /** What policies read. Without it, those that need a cluster are skipped. */
  readonly cluster?: Pick<Kubeconfig, 'transport' | 'client'>;
}

/** Judges each manifest as a CREATE, holding one document in memory at a time. */
export async function* checkSources(
  sources: readonly Source[],
  options: CheckOptions,
): AsyncGenerator<Finding> {
  const { panels, cluster } = options;
  // These two say something about other objects, wherever in the input they come.
  const context = sources.flatMap((source) =>
    [...manifestsIn(source, /\b(Namespace|CustomResourceDefinition)/)].flatMap((manifest) =>
      'object' in manifest ? [manifest.object] : [],
    ),
  );
  const ofKind = (wanted: Resource) => context.filter((each) => isSameKind(kindOf(each), wanted));
  const known = [
    ...ofKind(CustomResourceDefinition).map(definedResource),
    ...panels.flatMap(({ hooks }) => hooks.flatMap(({ bound }) => bound.targets)),
  ];
  const discovered = new Map<string, Promise<Resource[]> | undefined>();

  async function requestToCreate(object: KubernetesObject): Promise<Creation> {
    const type = kindOf(object);
    let resource = builtInResource(type) ?? findResource(type, known);
    if (!resource && cluster) {
      const served = discovered.get(type.group) ?? cluster.client.discover(type.group);
      discovered.set(type.group, served);
      resource = findResource(type, await served.catch(() => []));
    }
    return creationOf(object, { ...options, resources: resource ? [resource] : [] });
  }

  const namespaces = await Promise.all(ofKind(Namespace).map(requestToCreate));
  const judges = await Promise.all(panels.map((panel) => judgeOf(panel, namespaces, cluster)));
  for (const source of sources) {
    for (const manifest of manifestsIn(source)) {
      if ('message' in manifest) yield manifest;
      else yield* judge(judges, await requestToCreate(manifest.object), manifest);
    }
  }
}

/** The request that an API server makes of a manifest. */
export function creationOf(written: KubernetesObject, options: RequestOptions): Creation {
  const object = withServerDefaults(written);
  const request = requestFor(object, options);
  if (request.namespace && !isSameKind(request.kind, Namespace)) {
    object.metadata.namespace = request.namespace;
  } else {
    delete object.metadata.namespace;
  }
  return { ...request, object };
}

/** A Namespace in the input has the labels that it will have once it is applied. */
async function judgeOf(
  { place, hooks }: Panel,
  namespaces: readonly Creation[],
  cluster: CheckOptions['cluster'],
): Promise<Judge> {
  const base: Setting = cluster
    ? liveSetting(place, cluster.transport)
    : { place, namespaceLabels: async () => undefined };
  const written = new Map<string | undefined, Labels | undefined>();
  for (const request of namespaces) {
    const { object } = await runMutators(hooks, request, base, withServerDefaults);
    written.set(request.name, { ...written.get(request.name), ...object.metadata.labels });
  }
  const setting: Setting = {
    ...base,
    async namespaceLabels(name) {
      const stored = await base.namespaceLabels(name);
      return written.has(name) ? { ...stored, ...written.get(name) } : stored;
    },
  };
  return (request) => admit(hooks, request, setting, withServerDefaults);
}
