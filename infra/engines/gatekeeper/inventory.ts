// Settles which kinds a template's references to `data.inventory` stand for, and so its RBAC.

import * as z from 'zod';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import { typesIn } from '../../../shared/gatekeeper/apply-to.ts';
import type { InventoryPlan, Read } from '../../../shared/gatekeeper/inventory.ts';
import { distinct } from '../../../shared/json/distinct.ts';
import { jsonEqual } from '../../../shared/json/values.ts';
import {
  apiVersionOf,
  type GroupVersionKind,
  kindOf,
} from '../../../shared/kubernetes/resource.ts';
import type { InventoryRead } from '../../rego/template.ts';
import type { Folder, FolderDocument, Spot } from '../engine.ts';
import type { Settings } from './settings.ts';
import { servedResourcesOf } from './targets.ts';

const ANNOTATION = 'metadata.gatekeeper.sh/requires-sync-data';

const UNKNOWN_KINDS = `it cannot be told which kinds this reads from data.inventory; name them in the annotation ${ANNOTATION}, in a SyncSet or in params.reads`;
const SECRETS =
  'this reads Secrets; to let the function do so, add { resources: [secrets] } to params.reads';
const SCOPES = { cluster: 'Cluster', namespace: 'Namespaced' } as const;

const names = z.array(z.string());
const requirements = z.array(z.array(z.object({ groups: names, versions: names, kinds: names })));

export function planInventory(
  folder: Folder,
  template: FolderDocument,
  references: readonly (InventoryRead & { readonly spot: Spot })[],
  settings: Settings,
): InventoryPlan {
  const declared = [...settings.synced, ...requiredBy(folder, template)];
  const maySeeSecrets = folder.isTrial || resourcesRead(folder).some(coversSecrets);
  const all = references.flatMap((reference) => {
    const kinds = kindsOf(folder, reference, declared);
    // A suite's inventory is all there is, so what it does not hold is not there.
    if (!kinds && !folder.isTrial) folder.refuse(template, UNKNOWN_KINDS, reference.spot);
    if (kinds?.some(coversSecrets) && !maySeeSecrets)
      folder.refuse(template, SECRETS, reference.spot);
    return (kinds ?? []).map((kind) => ({ ...kind, ...placeOf(reference) }));
  });
  const reads = distinct(all);
  const isPartOf = (read: Read, other: Read) =>
    other !== read &&
    Object.entries(other).every(([key, value]) => jsonEqual(Reflect.get(read, key), value));
  return {
    reads: reads.filter((read) => !reads.some((other) => isPartOf(read, other))),
    excluded: settings.excludedFrom('sync'),
  };
}

/** An object can be asked for by name only where its namespace is known too. */
function placeOf({ scope, namespace, ownNamespace, name }: InventoryRead): Partial<Read> {
  return {
    ...(scope && { scope: SCOPES[scope] }),
    ...(namespace && { namespace }),
    ...(ownNamespace && { ownNamespace }),
    ...(name && (scope === 'cluster' || namespace || ownNamespace) && { name }),
  };
}

function coversSecrets({ group, plural }: { group: string; plural: string }): boolean {
  return group === '' && (plural === 'secrets' || plural === '*');
}

function resourcesRead({ params }: Folder) {
  return params.reads.flatMap(({ group, resources }) =>
    resources.map((plural) => ({ group, plural })),
  );
}

function requiredBy(folder: Folder, template: FolderDocument): GroupVersionKind[] {
  const text = template.object.metadata.annotations?.[ANNOTATION];
  if (text === undefined) return [];
  try {
    // By convention, the JSON has quotes around it.
    const parsed = requirements.parse(JSON.parse(text.trim().replace(/^"|"$/g, '')));
    return parsed.flat().flatMap(typesIn);
  } catch {
    const message = `${ANNOTATION} is passed over, because it is not a list of lists of groups, versions and kinds`;
    folder.warn(template, message, { path: ['metadata', 'annotations', ANNOTATION] });
    return [];
  }
}

/** `undefined` if nothing says what the reference stands for. */
function kindsOf(
  folder: Folder,
  reference: InventoryRead,
  declared: readonly GroupVersionKind[],
): Read[] | undefined {
  const { groupVersion: apiVersion, kind, scope: part } = reference;
  const fitting = (kinds: readonly Read[]) =>
    kinds
      .filter(({ scope }) => scope === '*' || !part || scope === SCOPES[part])
      .flatMap((held) => narrow(held, apiVersion, kind) ?? []);
  if (apiVersion && kind) return fitting(heldKinds(folder, [kindOf({ apiVersion, kind })]));
  const allowed = resourcesRead(folder).map((name) => {
    const { group, kind, plural, scope } = folder.resourceOfPlural({ ...name, version: '*' });
    return { group, kind, plural, scope, versions: ['*'] };
  });
  const candidates = [...heldKinds(folder, declared), ...allowed];
  const stated = fitting(candidates);
  if (stated.length > 0) return stated;
  if (!kind) return candidates.length > 0 ? [] : undefined;
  const named = heldKinds(folder, [{ group: '*', version: '*', kind }]);
  return named.some(({ group }) => group === '*') ? undefined : fitting(named);
}

/** What is left of a kind once a reference has named an `apiVersion` or a `kind`. */
function narrow(held: Read, apiVersion: string | undefined, kind = held.kind): Read | undefined {
  if (held.kind !== '*' && held.kind !== kind) return undefined;
  if (!apiVersion) return { ...held, kind };
  const { version } = kindOf({ apiVersion, kind });
  const isHeld =
    apiVersionOf({ group: held.group, version }) === apiVersion &&
    held.versions.some((one) => one === '*' || one === version);
  return isHeld ? { ...held, kind, versions: [version] } : undefined;
}

/** One entry for each kind, so that an object that is served in two versions is not held twice. */
function heldKinds(folder: Folder, types: readonly GroupVersionKind[]): Read[] {
  const resources = types.flatMap((type) => servedResourcesOf(folder, type));
  return distinct(
    resources.map(({ group, kind, plural, scope }) => {
      const same = resources.filter((one) => one.group === group && one.kind === kind);
      const versions = distinct(same.map(({ version }) => version));
      return { group, kind, plural, scope, versions: versions.sort(stableFirst) };
    }),
  );
}

function stableFirst(left: string, right: string): number {
  return Number(/alpha|beta/.test(left)) - Number(/alpha|beta/.test(right));
}

export function accessFor({ reads }: InventoryPlan): Permission[] {
  return distinct(
    reads.map(
      ({ group, plural, name }): Permission => ({
        resource: { group, plural },
        ...(name ? { verbs: ['get'], names: [name] } : { verbs: ['list'] }),
      }),
    ),
  );
}
