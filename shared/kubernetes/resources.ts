import type * as admission from 'kubernetes-types/admissionregistration/v1.js';
import type * as extensions from 'kubernetes-types/apiextensions/v1.js';
import type * as apps from 'kubernetes-types/apps/v1.js';
import type * as autoscaling from 'kubernetes-types/autoscaling/v1.js';
import type * as autoscalingV2 from 'kubernetes-types/autoscaling/v2.js';
import type * as batch from 'kubernetes-types/batch/v1.js';
import type * as certificates from 'kubernetes-types/certificates/v1.js';
import type * as core from 'kubernetes-types/core/v1.js';
import type * as discovery from 'kubernetes-types/discovery/v1.js';
import type * as networking from 'kubernetes-types/networking/v1.js';
import type * as node from 'kubernetes-types/node/v1.js';
import type * as policy from 'kubernetes-types/policy/v1.js';
import type * as rbac from 'kubernetes-types/rbac/v1.js';
import type * as scheduling from 'kubernetes-types/scheduling/v1.js';
import type * as storage from 'kubernetes-types/storage/v1.js';
import { defineResource, type KubernetesObject, type Resource } from './resource.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

function namespaced<T extends { kind?: string }>(
  group: string,
  kind: NonNullable<T['kind']>,
  plural: string,
): Resource<T & KubernetesObject> {
  return defineResource<T>({ group, version: 'v1', kind, plural });
}

const clusterWide: typeof namespaced = (...names) => ({
  ...namespaced(...names),
  scope: 'Cluster',
});

// The built-in kinds, each for a policy's `on` and `access` and for reading the cluster.

/** Pods. A mutator gets CREATE alone by default, since their spec cannot change. */
export const Pod = { ...namespaced<core.Pod>('', 'Pod', 'pods'), immutableSpec: true };
/** ConfigMaps, of `v1`. */
export const ConfigMap = namespaced<core.ConfigMap>('', 'ConfigMap', 'configmaps');
/** Secrets, of `v1`. A policy is sent them only if its entry sets `sendSecrets: true`. */
export const Secret = namespaced<core.Secret>('', 'Secret', 'secrets');
/** Services, of `v1`. */
export const Service = namespaced<core.Service>('', 'Service', 'services');
/** ServiceAccounts, of `v1`. */
export const ServiceAccount = namespaced<core.ServiceAccount>(
  '',
  'ServiceAccount',
  'serviceaccounts',
);
/** PersistentVolumeClaims, of `v1`. */
export const PersistentVolumeClaim = namespaced<core.PersistentVolumeClaim>(
  '',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
/** ReplicationControllers, of `v1`. One of the `workloads`. */
export const ReplicationController = namespaced<core.ReplicationController>(
  '',
  'ReplicationController',
  'replicationcontrollers',
);
/** ResourceQuotas, of `v1`. */
export const ResourceQuota = namespaced<core.ResourceQuota>('', 'ResourceQuota', 'resourcequotas');
/** LimitRanges, of `v1`. */
export const LimitRange = namespaced<core.LimitRange>('', 'LimitRange', 'limitranges');
/** Endpoints, of `v1`. `EndpointSlice` is their successor. */
export const Endpoints = namespaced<core.Endpoints>('', 'Endpoints', 'endpoints');
/** The older way to put a Pod on a node. Schedulers use `PodBinding`. */
export const Binding = namespaced<core.Binding>('', 'Binding', 'bindings');
/** Nodes, of `v1`. They are cluster-wide, so under `Fail` an outage keeps new ones from joining. */
export const Node = clusterWide<core.Node>('', 'Node', 'nodes');
/** PersistentVolumes, of `v1`. They are cluster-wide. */
export const PersistentVolume = clusterWide<core.PersistentVolume>(
  '',
  'PersistentVolume',
  'persistentvolumes',
);
/** Namespaces, of `v1`. They are cluster-wide. */
export const Namespace = clusterWide<core.Namespace>('', 'Namespace', 'namespaces');
/** Deployments, of `apps/v1`. One of the `workloads`. */
export const Deployment = namespaced<apps.Deployment>('apps', 'Deployment', 'deployments');
/** ReplicaSets, of `apps/v1`. One of the `workloads`. */
export const ReplicaSet = namespaced<apps.ReplicaSet>('apps', 'ReplicaSet', 'replicasets');
/** StatefulSets, of `apps/v1`. One of the `workloads`. */
export const StatefulSet = namespaced<apps.StatefulSet>('apps', 'StatefulSet', 'statefulsets');
/** DaemonSets, of `apps/v1`. One of the `workloads`. */
export const DaemonSet = namespaced<apps.DaemonSet>('apps', 'DaemonSet', 'daemonsets');
/** Jobs, of `batch/v1`. A mutator gets CREATE alone by default, since their template is fixed. */
export const Job = { ...namespaced<batch.Job>('batch', 'Job', 'jobs'), immutableSpec: true };
/** CronJobs, of `batch/v1`. One of the `workloads`. */
export const CronJob = namespaced<batch.CronJob>('batch', 'CronJob', 'cronjobs');
/** PodDisruptionBudgets, of `policy/v1`. */
export const PodDisruptionBudget = namespaced<policy.PodDisruptionBudget>(
  'policy',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
/** HorizontalPodAutoscalers, of `autoscaling/v2`. */
export const HorizontalPodAutoscaler = {
  ...namespaced<autoscalingV2.HorizontalPodAutoscaler>(
    'autoscaling',
    'HorizontalPodAutoscaler',
    'horizontalpodautoscalers',
  ),
  version: 'v2',
};
/** StorageClasses, of `storage.k8s.io/v1`. They are cluster-wide. */
export const StorageClass = clusterWide<storage.StorageClass>(
  'storage.k8s.io',
  'StorageClass',
  'storageclasses',
);
/** PriorityClasses, of `scheduling.k8s.io/v1`. They are cluster-wide. */
export const PriorityClass = clusterWide<scheduling.PriorityClass>(
  'scheduling.k8s.io',
  'PriorityClass',
  'priorityclasses',
);
/** RuntimeClasses, of `node.k8s.io/v1`. They are cluster-wide. */
export const RuntimeClass = clusterWide<node.RuntimeClass>(
  'node.k8s.io',
  'RuntimeClass',
  'runtimeclasses',
);
/** CertificateSigningRequests, of `certificates.k8s.io/v1`. They are cluster-wide. */
export const CertificateSigningRequest = clusterWide<certificates.CertificateSigningRequest>(
  'certificates.k8s.io',
  'CertificateSigningRequest',
  'certificatesigningrequests',
);
/** IngressClasses, of `networking.k8s.io/v1`. They are cluster-wide. */
export const IngressClass = clusterWide<networking.IngressClass>(
  'networking.k8s.io',
  'IngressClass',
  'ingressclasses',
);
/** Ingresses, of `networking.k8s.io/v1`. */
export const Ingress = namespaced<networking.Ingress>('networking.k8s.io', 'Ingress', 'ingresses');
/** NetworkPolicies, of `networking.k8s.io/v1`. */
export const NetworkPolicy = namespaced<networking.NetworkPolicy>(
  'networking.k8s.io',
  'NetworkPolicy',
  'networkpolicies',
);
/** EndpointSlices, of `discovery.k8s.io/v1`. */
export const EndpointSlice = namespaced<discovery.EndpointSlice>(
  'discovery.k8s.io',
  'EndpointSlice',
  'endpointslices',
);
/** RBAC's Roles, which hold rules for one namespace. */
export const Role = namespaced<rbac.Role>(RBAC, 'Role', 'roles');
/** RBAC's RoleBindings, which grant a Role or a ClusterRole in one namespace. */
export const RoleBinding = namespaced<rbac.RoleBinding>(RBAC, 'RoleBinding', 'rolebindings');
/** RBAC's ClusterRoles. They are cluster-wide. */
export const ClusterRole = clusterWide<rbac.ClusterRole>(RBAC, 'ClusterRole', 'clusterroles');
/** RBAC's ClusterRoleBindings, which grant a ClusterRole everywhere. They are cluster-wide. */
export const ClusterRoleBinding = clusterWide<rbac.ClusterRoleBinding>(
  RBAC,
  'ClusterRoleBinding',
  'clusterrolebindings',
);
/** CRDs themselves, which are cluster-wide. For the kind that one adds, use `defineResource`. */
export const CustomResourceDefinition = clusterWide<extensions.CustomResourceDefinition>(
  'apiextensions.k8s.io',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);
/** The registrations of validators. They can be read, but the API server sends none to a webhook. */
export const ValidatingWebhookConfiguration = clusterWide<admission.ValidatingWebhookConfiguration>(
  ADMISSION,
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
);
/** The registrations of mutators. They can be read, but the API server sends none to a webhook. */
export const MutatingWebhookConfiguration = clusterWide<admission.MutatingWebhookConfiguration>(
  ADMISSION,
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
);

/** Every built-in kind that makes Pods from a template. */
export const workloads = [
  Deployment,
  ReplicaSet,
  StatefulSet,
  DaemonSet,
  Job,
  CronJob,
  ReplicationController,
] as const;

/** Every kind but those that a cluster needs to stay alive, and no subresource. */
export const AnyResource = defineResource({
  group: '*',
  version: '*',
  kind: '*',
  plural: '*',
  scope: '*',
});

/** `kubectl debug`. A rule on Pods alone never sees it. */
export const PodEphemeralContainers: Resource<core.Pod & KubernetesObject> = {
  ...Pod,
  subresource: 'ephemeralcontainers',
  operations: ['UPDATE'],
};

/** A change to a running Pod's requests and limits. A rule on Pods alone never sees it. */
export const PodResize: Resource<core.Pod & KubernetesObject> = {
  ...PodEphemeralContainers,
  subresource: 'resize',
};

/** `kubectl scale` and autoscalers, which send a Scale in place of the workload. */
export function scaleOf(workload: Resource): Resource<autoscaling.Scale & KubernetesObject> {
  return defineResource<autoscaling.Scale>({
    ...workload,
    subresource: 'scale',
    sends: { group: 'autoscaling', version: 'v1', kind: 'Scale' },
    operations: ['UPDATE'],
  });
}
