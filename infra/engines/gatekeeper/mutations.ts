// A folder's mutators, in Gatekeeper's order.

import { appliesTo, typesIn } from '../../../shared/gatekeeper/apply-to.ts';
import { matchesKind, matchesSource } from '../../../shared/gatekeeper/match.ts';
import { MUTATED_OPERATIONS, type Mutation } from '../../../shared/gatekeeper/mutation.ts';
import type { LoadedMutator } from '../../../shared/gatekeeper/mutators.ts';
import { distinct } from '../../../shared/json/distinct.ts';
import { isSameKind, type Resource } from '../../../shared/kubernetes/resource.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { readMutator } from './mutator.ts';
import { namespacesOf } from './selectors.ts';
import { nameOf } from './spec.ts';
import { inScopeOf, POD_DEBUG, resourcesMatching, servedResourcesOf } from './targets.ts';

export function readMutations(folder: Folder, documents: readonly FolderDocument[]): Mutation[] {
  const keyOf = (document: FolderDocument) => `${document.object.kind} ${nameOf(document)}`;
  const mutations: Mutation[] = [];
  for (const document of documents.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))) {
    const mutation = readMutator(folder, document);
    if (!mutation) continue;
    const rival = mutations.find(
      (other) => shareAKind(other, mutation) && disagree(other, mutation),
    );
    if (rival) {
      const message = `its location and that of the ${rival.kind} ${rival.name} disagree on the shape of a field, so Gatekeeper would run neither`;
      folder.refuse(document, message, { path: ['spec', 'location'] });
    }
    mutations.push(mutation);
  }
  return mutations;
}

function shareAKind(left: Mutation, right: Mutation): boolean {
  const types = left.applyTo?.flatMap(typesIn) ?? [];
  return types.some((type) => right.applyTo?.some((entry) => appliesTo(entry, type)));
}

/** Whether the two take one place for different things, such as a list and an object. */
function disagree(left: Mutation, right: Mutation): boolean {
  for (let at = 0; ; at++) {
    const [one, other] = [shapeAt(left, at), shapeAt(right, at)];
    if (!one || !other) return false;
    if (one !== other) return true;
    const [a, b] = [left.location[at], right.location[at]];
    if (!a || !b || ('field' in a && 'field' in b && a.field !== b.field)) return false;
  }
}

/** What a mutation expects to find after so many steps. An Assign expects nothing at its end. */
function shapeAt({ location, change }: Mutation, at: number): string | undefined {
  const step = location[at];
  if (step) return 'field' in step ? 'object' : `list by ${step.key}`;
  if ('image' in change) return 'string';
  return 'merge' in change || 'prune' in change ? 'set' : undefined;
}

/** Those that real objects can reach. `excluded` are the globs of Gatekeeper's Config. */
export function mutatorsOf(
  folder: Folder,
  mutations: readonly Mutation[],
  excluded: readonly string[],
): LoadedMutator[] {
  return mutations.flatMap((mutation) => {
    const on = distinct(inScopeOf(mutation.match, targetsOf(folder, mutation)));
    if (on.length === 0 || !matchesSource(mutation.match, 'Original')) return [];
    const { namespaceSelector: _, excludedNamespaces = [], ...rest } = mutation.match;
    const match = { ...rest, excludedNamespaces: [...excludedNamespaces, ...excluded] };
    const declaration = { on, ...namespacesOf(mutation.match, excluded) };
    return [{ declaration, mutation: { ...mutation, match } }];
  });
}

function targetsOf(folder: Folder, { applyTo, match, location }: Mutation): Resource[] {
  if (!applyTo) {
    const operations = MUTATED_OPERATIONS;
    return resourcesMatching(folder, match).map((resource) => ({ ...resource, operations }));
  }
  return applyTo.flatMap(({ operations, ...entry }) =>
    typesIn(entry)
      .filter((type) => matchesKind(match, type))
      .flatMap((type) => servedResourcesOf(folder, type))
      .flatMap((resource) => [
        { ...resource, operations },
        ...(operations.includes('UPDATE') && editsDebugContainers(resource, location)
          ? [POD_DEBUG]
          : []),
      ]),
  );
}

/** They are only ever added through their subresource, which drops an edit to any other field. */
function editsDebugContainers(resource: Resource, location: Mutation['location']): boolean {
  const path = location.slice(0, 2).map((step) => ('field' in step ? step.field : ''));
  return isSameKind(resource, POD_DEBUG) && path.join('.') === 'spec.ephemeralContainers';
}
