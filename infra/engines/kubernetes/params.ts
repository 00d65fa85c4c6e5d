import {
  NAMESPACE_OF_CLUSTER_KIND,
  type ParamSource,
} from '../../../shared/admission-policies/params.ts';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import { jsonEqual } from '../../../shared/json/values.ts';
import { matchesSelector } from '../../../shared/kubernetes/label-selector.ts';
import {
  isSameKind,
  type KubernetesObject,
  kindOf,
  type Resource,
} from '../../../shared/kubernetes/resource.ts';
import { isSecret } from '../../../shared/policy/scope.ts';
import { withServerDefaults } from '../../../shared/simulator/defaults.ts';
import type { Folder, FolderDocument, Spot } from '../engine.ts';
import { settleParameters } from '../gatekeeper/parameters.ts';
import { namesOf, originOf } from '../names.ts';
import { customSchemasIn } from './definitions.ts';
import type { BindingSpec, PolicySpec } from './specs.ts';

type Kind = NonNullable<PolicySpec['paramKind']>;
type Ref = Omit<NonNullable<BindingSpec['paramRef']>, 'selector'> & Pick<ParamSource, 'selector'>;

/** Where a binding's params come from, and what it must be allowed to read for them. */
export function paramsOf(
  folder: Folder,
  binding: FolderDocument,
  { paramKind, paramRef }: { paramKind: Kind; paramRef: Ref },
  spot: Spot = { path: ['spec', 'paramRef'] },
): { params: ParamSource; access: Permission[] } {
  const type = kindOf(paramKind);
  const [resource = { ...type, plural: '*', scope: '*' }] = folder.resourcesOfKind(type);
  const { name, selector, parameterNotFoundAction } = paramRef;
  const namespace = paramRef.namespace || undefined;
  if (namespace && resource.scope === 'Cluster') {
    folder.refuse(binding, NAMESPACE_OF_CLUSTER_KIND, spot);
  }
  const picked = folder.documents.filter((one) => isPicked(one.object, paramKind, paramRef));
  const held = withoutRepeats(
    folder,
    binding,
    placed(folder, picked, resource, { ...paramRef, namespace }),
    spot,
  );
  const required = parameterNotFoundAction === 'Deny';
  const params = { resource, name, selector, namespace, required, held };
  // Otherwise it depends on the request's namespace whether the folder has any.
  if (held.some(({ metadata }) => metadata.namespace === namespace)) return { params, access: [] };
  if (resource.plural === '*') {
    const remedy = `name ${type.kind} in params.resources, or add its CustomResourceDefinition`;
    folder.warn(binding, `may read any resource of ${type.group} for its params; ${remedy}`, spot);
  }
  const reach = name
    ? ({ verbs: ['get'], names: [name] } as const)
    : ({ verbs: ['list'] } as const);
  return { params, access: [{ resource, namespace, ...reach }] };
}

/** Those that are in a namespace that the reference can mean, each with that namespace. */
function placed(
  folder: Folder,
  picked: readonly FolderDocument[],
  { scope }: Resource,
  { name, namespace }: Ref,
): KubernetesObject[] {
  const stated = (one: FolderDocument) => one.object.metadata.namespace || undefined;
  const loose = picked.filter((one) => !stated(one));
  if (scope === 'Cluster' || (scope === '*' && !namespace && loose.length === picked.length)) {
    return picked.map((one) => asStored(folder, one, undefined));
  }
  const exact = picked.filter((one) => stated(one) && (!namespace || stated(one) === namespace));
  if (exact.length > 0) return exact.map((one) => asStored(folder, one, stated(one)));
  // Kustomize and kubectl fill a namespace in, and a reference by name says which.
  const [only, rival] = loose;
  if (only && !rival && name && namespace) {
    folder.warn(only, `has no namespace, and is taken for the params in ${namespace}`);
    return [asStored(folder, only, namespace)];
  }
  for (const one of loose)
    folder.warn(one, 'has no namespace, so params are read from the cluster');
  return [];
}

/** The overlays of several clusters may each have their own, and nothing says which is meant. */
function withoutRepeats(
  folder: Folder,
  binding: FolderDocument,
  all: KubernetesObject[],
  spot: Spot,
) {
  const firsts = new Map<string, KubernetesObject>();
  for (const object of all) {
    const name = namesOf(originOf(object)).at(-1) ?? '';
    if (!jsonEqual(firsts.get(name) ?? object, object)) {
      const message = `the folder has two params ${name} that differ; put one file in params.exclude`;
      folder.refuse(binding, message, spot);
    }
    firsts.set(name, object);
  }
  return [...firsts.values()];
}

/** A Secret is always read from the cluster, so that no artifact holds one. */
function isPicked(object: KubernetesObject, kind: Kind, { name, selector }: Ref): boolean {
  if (object.apiVersion !== kind.apiVersion || !isSameKind(kindOf(object), kindOf(kind)))
    return false;
  if (isSecret(kindOf(kind))) return false;
  return name ? object.metadata.name === name : matchesSelector(selector, object.metadata.labels);
}

/** With the defaults that an API server would fill in. */
function asStored(folder: Folder, { object }: FolderDocument, namespace: string | undefined) {
  const { schema = {} } =
    customSchemasIn(folder).find(
      ({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind,
    ) ?? {};
  const stored = withServerDefaults(
    settleParameters(object, schema, false).value as KubernetesObject,
  );
  const { managedFields: _, ...metadata } = stored.metadata;
  return { ...stored, metadata: { ...metadata, namespace } };
}
