import { ClusterError, pathOf } from '../../../shared/cluster/api.ts';
import type { ClusterReader } from '../../../shared/cluster/client.ts';
import { Unavailable } from '../../../shared/errors/unavailable.ts';
import {
  type KubernetesObject,
  kindOf,
  pluralOf,
  type Resource,
} from '../../../shared/kubernetes/resource.ts';
import { builtInResources } from '../../../shared/simulator/kinds.ts';
import { readerOf } from '../../../shared/testing/stand-ins.ts';
import { clusterHolding } from '../trial.ts';
import { STATED_ENTRIES, STATED_GROUP } from './global-entries.ts';
import type { Inputs } from './inputs.ts';

/** A rule needs something that the test does not state. Its result is then not known. */
export class NotStated extends Unavailable {}

/**
 * The cluster that a test describes. A test that says nothing of a kind does not say that there are
 * none, unless it has a file of what is stored. An object that is asked for by name may be one of its resources.
 */
export function clusterOfTest({ test, stored, resources, globals }: Inputs): ClusterReader {
  const described = clusterHolding(stored);
  const whole = clusterHolding([...stored, ...resources]);
  const isComplete =
    test.context !== undefined ||
    test.clusterResources.length > 0 ||
    test.results.some(({ cloneSourceResource }) => cloneSourceResource);
  const isOf = (resource: Resource) => (object: KubernetesObject) =>
    kindOf(object).group === resource.group &&
    (object.kind === resource.kind || pluralOf(object.kind) === resource.plural);

  function typed(resource: Resource, objects: readonly KubernetesObject[]): Resource {
    const kind = objects.find(isOf(resource))?.kind;
    if (kind || isComplete || resource.kind === 'Namespace') {
      return { ...resource, kind: kind ?? resource.kind };
    }
    throw new NotStated(
      `it reads ${resource.plural} from the cluster; give the test a value for that, or the objects in clusterResources`,
    );
  }

  /** The namespace of a resource exists, whether or not the test describes it. */
  function impliedNamespace(name: string) {
    const isInUse = resources.some(({ metadata }) => metadata.namespace === name);
    return isInUse ? { apiVersion: 'v1', kind: 'Namespace', metadata: { name } } : undefined;
  }

  function answerTo(path: string) {
    const response = test.apiCallResponses.find(({ urlPath }) => urlPath === path)?.response;
    if (!response || response.statusCode < 400) return response;
    throw new ClusterError(
      `the cluster answered ${response.statusCode}`,
      response.statusCode,
      path,
    );
  }

  const reader = readerOf({
    groups: async () => [
      ...new Set([...(await whole.groups()), ...builtInResources().map(({ group }) => group)]),
    ],
    discover: async (group, version) => [
      ...(await whole.discover(group, version)),
      ...(group === STATED_GROUP ? [STATED_ENTRIES] : []),
      ...builtInResources()
        .filter((resource) => resource.group === group)
        .map(({ objectType: _, ...one }) => ({ ...one, version: version ?? 'v1', verbs: [] })),
    ],
    async get(resource, name) {
      if (resource.group === STATED_GROUP) {
        if (globals.has(name.name)) return globals.get(name.name) as object;
        throw new NotStated(
          `it reads the GlobalContextEntry ${name.name}; state it in globalContextEntries`,
        );
      }
      const answer = test.apiCallResponses.length > 0 && answerTo(pathOf(resource, name));
      if (answer) return answer.body as object;
      const found = await whole.get(typed(resource, [...stored, ...resources]), name);
      return found ?? (resource.kind === 'Namespace' ? impliedNamespace(name.name) : undefined);
    },
    async list(resource, options) {
      const answer = test.apiCallResponses.length > 0 && answerTo(pathOf(resource, options));
      if (answer) return (answer.body as { items?: object[] } | undefined)?.items ?? [];
      return described.list(typed(resource, stored), options);
    },
    can: () => Promise.reject(new NotStated('it asks the cluster who may do what')),
  });
  async function version() {
    const answer = answerTo('/version');
    if (!answer)
      throw new NotStated("it reads the cluster's version; give the test a value for that");
    return answer.body as Record<string, unknown>;
  }
  return { ...reader, version };
}
