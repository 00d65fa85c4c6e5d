import {
  type GroupVersionKind,
  isSameKind,
  type KubernetesObject,
  pluralOf,
  type Resource,
} from '../kubernetes/resource.ts';
import { followField } from '../policy/field-path.ts';

/** The kinds of Kubernetes 1.34 that can be created, by group. A test compares them with a server's. */
const BUILT_IN: Record<Exclude<Resource['scope'], '*'>, Record<string, string>> = {
  Namespaced: {
    '': 'ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount',
    apps: 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet',
    autoscaling: 'HorizontalPodAutoscaler',
    batch: 'CronJob Job',
    'coordination.k8s.io': 'Lease',
    'discovery.k8s.io': 'EndpointSlice',
    'events.k8s.io': 'Event',
    'networking.k8s.io': 'Ingress NetworkPolicy',
    policy: 'PodDisruptionBudget',
    'rbac.authorization.k8s.io': 'Role RoleBinding',
    'resource.k8s.io': 'ResourceClaim ResourceClaimTemplate',
    'storage.k8s.io': 'CSIStorageCapacity',
  },
  Cluster: {
    '': 'Namespace Node PersistentVolume',
    'admissionregistration.k8s.io':
      'MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration',
    'apiextensions.k8s.io': 'CustomResourceDefinition',
    'apiregistration.k8s.io': 'APIService',
    'certificates.k8s.io': 'CertificateSigningRequest',
    'flowcontrol.apiserver.k8s.io': 'FlowSchema PriorityLevelConfiguration',
    'networking.k8s.io': 'IPAddress IngressClass ServiceCIDR',
    'node.k8s.io': 'RuntimeClass',
    'rbac.authorization.k8s.io': 'ClusterRole ClusterRoleBinding',
    'resource.k8s.io': 'DeviceClass ResourceSlice',
    'scheduling.k8s.io': 'PriorityClass',
    'storage.k8s.io': 'CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass',
  },
};

const SCOPES = new Map(
  Object.entries(BUILT_IN).flatMap(([scope, groups]) =>
    Object.entries(groups).flatMap(([group, kinds]) =>
      kinds.split(' ').map((kind) => [`${group}/${kind}`, scope as Resource['scope']] as const),
    ),
  ),
);

/** A manifest states neither its plural nor its scope. */
export function builtInResource(type: GroupVersionKind): Resource | undefined {
  const scope = SCOPES.get(`${type.group}/${type.kind}`);
  return scope && { ...type, scope, plural: pluralOf(type.kind) };
}

/** Each in any version. */
export function builtInResources(): Resource[] {
  return [...SCOPES.keys()].flatMap((key) => {
    const [group = '', kind = ''] = key.split('/');
    return builtInResource({ group, version: '*', kind }) ?? [];
  });
}

const GROUPS_OF_ONE_VERSION = ['', 'apps', 'batch', 'policy', 'rbac.authorization.k8s.io'];

/** Whether every supported Kubernetes serves the resource as `v1` alone. */
export function hasOneVersion({ group, plural }: Resource): boolean {
  return (
    GROUPS_OF_ONE_VERSION.includes(group) ||
    (group === 'networking.k8s.io' && /^(ingress|networkpol)/.test(plural))
  );
}

/** Every kind of these groups is known, so any other is a mistake. */
const COMPLETE_GROUPS = ['', 'apps', 'batch', 'extensions'];

/** No rule matches `kind: pod` or a Deployment in `v1`, so such a manifest would pass unjudged. */
export function cannotBeServed(type: GroupVersionKind): boolean {
  const { group, version, kind } = type;
  if (!/^[a-z\d.-]* [a-z][a-z\d-]* [A-Za-z][A-Za-z\d-]*$/.test(`${group} ${version} ${kind}`)) {
    return true;
  }
  if (builtInResource(type)) return false;
  const isMiscased = (known: string) => known.toLowerCase() === `${group}/${kind}`.toLowerCase();
  return COMPLETE_GROUPS.includes(group) || [...SCOPES.keys()].some(isMiscased);
}

/** The kind that a CustomResourceDefinition adds, in any version. */
export function definedResource(definition: KubernetesObject): Resource {
  const text = (field: string) => String(followField(definition, `spec.${field}`).value);
  return {
    group: text('group'),
    version: '*',
    kind: text('names.kind'),
    plural: text('names.plural'),
    scope: text('scope') === 'Cluster' ? 'Cluster' : 'Namespaced',
  };
}

export function findResource(
  type: GroupVersionKind,
  known: readonly Resource[],
): Resource | undefined {
  const found = known.find(
    (resource) => !resource.subresource && resource.plural !== '*' && isSameKind(resource, type),
  );
  return found && { ...type, plural: found.plural, scope: found.scope };
}
