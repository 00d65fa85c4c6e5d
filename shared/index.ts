export { ClusterError, isClusterError } from './cluster/api.ts';
export type { ClusterReader, ClusterWriter, ObjectName } from './cluster/client.ts';
export type { DiscoveredResource } from './cluster/discovery.ts';
export { isOwnFunction } from './cluster/identity.ts';
export type { ListOptions } from './cluster/paging.ts';
export { accessReviews, type Permission } from './cluster/permissions.ts';
export { Unavailable } from './errors/unavailable.ts';
export { copyJson, jsonEqual, ownValue } from './json/values.ts';
export { formatImage, type Image, parseImage } from './kubernetes/image.ts';
export { isImageUnder } from './kubernetes/image-prefix.ts';
export { matchesSelector, parseLabelSelector } from './kubernetes/label-selector.ts';
export { isDnsLabel, isDnsSubdomain, isLabelValue, isQualifiedName } from './kubernetes/names.ts';
export { parseQuantity } from './kubernetes/quantity.ts';
export {
  defineResource,
  type KubernetesObject,
  type ObjectOf,
  type Operation,
  type Resource,
  type UnknownObject,
  type WorkloadKind,
} from './kubernetes/resource.ts';
export * from './kubernetes/resources.ts';
export {
  labelChangesOf,
  PodAttach,
  PodBinding,
  PodEviction,
  PodExec,
  PodPortForward,
  PodProxy,
} from './kubernetes/subresources.ts';
export type { Place } from './naming/place.ts';
export { definePodMutator, definePodValidator } from './pods/define.ts';
export { isManagedWorkload, isMirrorPod } from './pods/ownership.ts';
export { isPlaceholderImage } from './pods/placeholders.ts';
export {
  changedImages,
  type PodContainer,
  type PodImage,
  type PodSpec,
  type PodView,
  podIn,
  podOf,
} from './pods/pod-view.ts';
export type { Change } from './policy/change.ts';
export type { JobContext, Log, MutateContext, ValidateContext } from './policy/context.ts';
export type { Decision, Verdict, Violation } from './policy/decision.ts';
export type { WakeRule } from './policy/declaration.ts';
export {
  defineJob,
  defineMutator,
  defineSet,
  defineValidator,
  type FunctionSet,
  type Mutator,
  type Policy,
  type ScheduledJob,
  type Validator,
} from './policy/define.ts';
export { textOrFile } from './policy/file-param.ts';
export {
  dnsLabel,
  expiry,
  imagePrefix,
  labelKey,
  labelValue,
  quantity,
  regularExpression,
} from './policy/param-schemas.ts';
export {
  createRegistryClient,
  type RegistryClient,
  type RegistryOptions,
} from './registry/client.ts';
export type { Descriptor, Manifest } from './registry/content.ts';
export { registrySignal } from './registry/deadline.ts';
export { type ImageDetails, readImage } from './registry/details.ts';
export { isRegistryRefusal } from './registry/refusal.ts';
export type { RegistryHost } from './registry/session.ts';
export type { UserInfo } from './review/request.ts';
