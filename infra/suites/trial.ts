// What a test of any engine needs: its policies as a function holds them, and a cluster to read.
import type { ClusterReader } from '../../shared/cluster/client.ts';
import {
  isSameKind,
  type KubernetesObject,
  kindOf,
  pluralOf,
  type Resource,
} from '../../shared/kubernetes/resource.ts';
import { Namespace } from '../../shared/kubernetes/resources.ts';
import { bindPolicy } from '../../shared/policy/bind.ts';
import { type Decision, decide } from '../../shared/policy/decision.ts';
import type { ClusterPolicy } from '../../shared/policy/deployed.ts';
import { membersOf } from '../../shared/policy/loaded.ts';
import type { AdmissionRequest } from '../../shared/review/request.ts';
import { runIn } from '../../shared/simulator/admit.ts';
import { meetsConditions } from '../../shared/simulator/conditions.ts';
import { builtInResource } from '../../shared/simulator/kinds.ts';
import { matches } from '../../shared/simulator/match.ts';
import { mutateInOrder } from '../../shared/simulator/mutation.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { clusterOf, readerOf } from '../../shared/testing/stand-ins.ts';
import type { FolderDocument } from '../engines/engine.ts';
import { folderParams } from '../engines/folder-params.ts';
import { definitionFrom } from '../loaders/load.ts';
import { loadDocuments } from '../loaders/policy-folder.ts';

/** A test is about the policy, so no namespace is exempt, and Secrets are judged. */
const SETTINGS = { exemptNamespaces: [], sendSecrets: true };

/** Each is enforced, whatever its own action. It throws an `InputError` if any is refused. */
export function policiesFrom(
  documents: readonly FolderDocument[],
  params: unknown = {},
): ClusterPolicy[] {
  return loadDocuments(documents, folderParams.parse(params), { isTrial: true }).parts.flatMap(
    (part) =>
      [...membersOf(definitionFrom(part.exported, part))].flatMap(([key, code]) =>
        code.type === 'job'
          ? []
          : { name: `test/${key}`, bound: bindPolicy(code, SETTINGS), filter: {}, mode: 'enforce' },
      ),
  );
}

export interface TrialDecision extends Decision {
  readonly policy: ClusterPolicy;
}

/**
 * The decisions of the policies that the request concerns, mutators first, and the request as those
 * leave it. A policy that gave no answer has a `failure`, as has one of which it cannot be told
 * whether it is concerned. No server defaults are filled in.
 */
export async function decisionsOn(
  policies: readonly ClusterPolicy[],
  sent: AdmissionRequest,
  cluster: ClusterReader,
): Promise<{ decisions: TrialDecision[]; request: AdmissionRequest }> {
  const simulator: Simulator = {
    place: { deployment: 'test', cluster: 'test' },
    policies,
    meetsConditions,
    connect: () => cluster,
    async namespaceLabels(name) {
      const found = await cluster.get(Namespace, { name });
      return found && (found.metadata.labels ?? {});
    },
  };
  const decisions: TrialDecision[] = [];
  async function call(policy: ClusterPolicy, request: AdmissionRequest) {
    const match = await matches(simulator, policy, request);
    if (match === false) return undefined;
    const decision = match === true ? await runIn(simulator, policy, request) : unknown(match);
    decisions.push({ ...decision, policy });
    return decision;
  }
  const ofType = (type: string) => policies.filter(({ bound }) => bound.policy.type === type);
  const request = await mutateInOrder(ofType('mutator'), sent, call, (object) => object);
  for (const validator of ofType('validator')) await call(validator, request);
  return { decisions, request };
}

function unknown({ unknown: message }: { unknown: string }): Decision {
  return decide('error', { allowed: false, failure: { code: 503, message, detail: message } });
}

/** A cluster that has these objects and no others. It cannot say who may do what. */
export function clusterHolding(objects: readonly KubernetesObject[]): ClusterReader {
  const resources = objects
    .map(resourceOf)
    .filter((one, at, all) => all.findIndex((other) => isSameType(one, other)) === at);
  return readerOf({
    ...clusterOf(objects),
    groups: async () => [...new Set(['', ...resources.map(({ group }) => group)])],
    discover: async (group, version) =>
      resources
        .filter((one) => one.group === group && (version ?? one.version) === one.version)
        .map(({ objectType: _, ...one }) => ({ ...one, verbs: ['get', 'list'] })),
  });
}

function isSameType(left: Resource, right: Resource): boolean {
  return isSameKind(left, right) && left.version === right.version;
}

function resourceOf(object: KubernetesObject): Resource {
  const type = kindOf(object);
  const scope = object.metadata?.namespace ? 'Namespaced' : 'Cluster';
  return builtInResource(type) ?? { ...type, plural: pluralOf(type.kind), scope };
}
