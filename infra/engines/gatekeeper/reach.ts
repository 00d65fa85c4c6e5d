// Splits a constraint's match into what the API server applies and what is left to the policy.

import { typesIn } from '../../../shared/gatekeeper/apply-to.ts';
import type { Expansion } from '../../../shared/gatekeeper/expansion.ts';
import { type Match, matchesSource } from '../../../shared/gatekeeper/match.ts';
import { distinct } from '../../../shared/json/distinct.ts';
import { requirementsOf } from '../../../shared/kubernetes/label-selector.ts';
import { isSameKind, type Operation, type Resource } from '../../../shared/kubernetes/resource.ts';
import { Namespace } from '../../../shared/kubernetes/resources.ts';
import type { PolicyDeclaration } from '../../../shared/policy/declaration.ts';
import type { Folder } from '../engine.ts';
import { namespacesOf } from './selectors.ts';
import { resourcesMatching, servedResourcesOf, targetsMatching } from './targets.ts';

interface Subject {
  readonly match: Match;
  readonly expansions: readonly Expansion[];
  /** The globs of Gatekeeper's Config. */
  readonly excluded: readonly string[];
  /** The template's. */
  readonly operations: readonly Operation[] | undefined;
}

interface Reach {
  readonly declared: PolicyDeclaration;
  readonly match: Match;
}

const WRITES: readonly Operation[] = ['CREATE', 'UPDATE'];

export function reachInCluster(folder: Folder, subject: Subject): Reach {
  const { match, expansions, excluded, operations = WRITES } = subject;
  const writes = operations.filter((operation) => WRITES.includes(operation));
  const generators = (writes.length > 0 ? expansions : [])
    .flatMap(({ applyTo }) => applyTo.flatMap(typesIn))
    .flatMap((type) => servedResourcesOf(folder, type))
    .map((resource) => ({ ...resource, operations: writes }));
  const own = matchesSource(match, 'Original') ? targetsMatching(folder, match, operations) : [];
  const on = distinct([...own, ...generators]);
  const { namespaceSelector, ...rest } = match;
  // A Namespace is selected by its old labels too, which only an object selector looks at.
  const isOnNamespaces = on.every((resource) => isSameKind(resource, Namespace));
  const matchExpressions = [
    // What a workload generates has labels of its own.
    ...requirementsOf(expansions.length > 0 ? undefined : match.labelSelector),
    ...requirementsOf(isOnNamespaces ? namespaceSelector : undefined),
  ];
  const declared = {
    on,
    wantsSecrets: on.some(({ group, kind }) => kind === '*' && ['', '*'].includes(group)),
    ...namespacesOf(isOnNamespaces ? rest : match, excluded),
    ...(matchExpressions.length > 0 && { objectSelector: { matchExpressions } }),
  };
  return { declared, match: rest };
}

const EVERYTHING: Resource = { group: '*', version: '*', kind: '*', plural: '*', scope: '*' };

/** No webhook stands in front of a suite's constraint, so its match alone decides. */
export function reachInSuite(folder: Folder, { match }: Subject): Reach {
  const declared: PolicyDeclaration = {
    on: [EVERYTHING, ...resourcesMatching(folder, match)].map((one) => ({
      ...one,
      subresource: '*',
    })),
    operations: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'],
    includeApiServer: true,
  };
  return { declared, match };
}
