// Ways to act on an object that a rule on the object itself never sees.
import type * as core from 'kubernetes-types/core/v1.js';
import type * as policy from 'kubernetes-types/policy/v1.js';
import { defineResource, type KubernetesObject, type Resource } from './resource.ts';
import { Pod } from './resources.ts';

interface AttachOptions {
  container?: string;
  stdin?: boolean;
  stdout?: boolean;
  stderr?: boolean;
  tty?: boolean;
}

function ofPod<T extends object>(
  subresource: string,
  kind: string,
  operation: 'CREATE' | 'CONNECT',
  group = '',
): Resource<T & KubernetesObject> {
  const { objectType: _, immutableSpec: __, ...pod } = Pod;
  const sends = { group, version: 'v1', kind };
  return defineResource<T>({ ...pod, subresource, sends, operations: [operation] });
}

/** `kubectl exec` and `kubectl cp`. The object is the call's options, and `name` is the Pod's. */
export const PodExec = ofPod<AttachOptions & { command?: string[] }>(
  'exec',
  'PodExecOptions',
  'CONNECT',
);
/** `kubectl attach`. The object is the call's options, and `name` is the Pod's. */
export const PodAttach = ofPod<AttachOptions>('attach', 'PodAttachOptions', 'CONNECT');
/** `kubectl port-forward`, which names its ports only once it is connected, so `ports` is often absent. */
export const PodPortForward = ofPod<{ ports?: number[] }>(
  'portforward',
  'PodPortForwardOptions',
  'CONNECT',
);
/** An HTTP call to a Pod through the API server. The object is the call's options. */
export const PodProxy = ofPod<{ path?: string }>('proxy', 'PodProxyOptions', 'CONNECT');
/** `kubectl drain` and autoscalers. No DELETE of the Pod is sent after it. */
export const PodEviction = ofPod<policy.Eviction>('eviction', 'Eviction', 'CREATE', 'policy');
/** A scheduler's choice of a node. The older resource `Binding` does the same, so name both. */
export const PodBinding = ofPod<core.Binding>('binding', 'Binding', 'CREATE');

const KNOWN = [PodExec, PodAttach, PodPortForward, PodProxy, PodEviction, PodBinding];

/** Fills in the kind and the operation of a subresource that an author has spelt out. */
export function withKnownSubresource(resource: Resource): Resource {
  const [plural = '', subresource = resource.subresource] = resource.plural.split('/');
  const known = KNOWN.find(
    (one) => resource.group === '' && one.plural === plural && one.subresource === subresource,
  );
  // It has one operation, and a rule for any other would never be called.
  const facts = known && { sends: known.sends, operations: known.operations };
  return subresource ? { ...resource, plural, subresource, ...facts } : resource;
}

/**
 * The writes to a subresource, such as `status`, that change the object's labels. No other write to
 * it leaves the API server, so an outage does not block kubelets and controllers.
 */
export function labelChangesOf<T extends KubernetesObject>(
  resource: Resource<T>,
  subresource = 'status',
): Resource<T> {
  return { ...resource, subresource, operations: ['UPDATE'], onlyLabelChanges: true };
}
