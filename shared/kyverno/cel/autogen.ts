// Kyverno rewrites `object.spec` and `object.metadata` in the text of a policy about Pods. The same
// comes of showing the policy a controller with its template's `spec` and `metadata` as its own.
import type { Subject } from '../../admission-policies/evaluate.ts';
import { copyJson } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { type PodTemplate, templateOf } from '../../pods/pod-view.ts';

function templateView(controller: KubernetesObject): KubernetesObject {
  const { metadata, spec = {} } = templateOf(controller)?.template ?? {};
  const { name, namespace } = controller.metadata;
  const identity = { ...(name && { name }), ...metadata, ...(namespace && { namespace }) };
  return Object.assign({ ...controller, metadata: identity }, { spec });
}

export function withTemplatesShown({ object, oldObject, request, cluster }: Subject): Subject {
  return {
    object: templateView(object),
    oldObject: oldObject && templateView(oldObject),
    request,
    cluster,
  };
}

/** A copy of the controller, whose template is the edited view without what the view was lent. */
export function withTemplate(controller: KubernetesObject, view: KubernetesObject & PodTemplate) {
  const result = copyJson(controller);
  const template = templateOf(result)?.template;
  if (!template) return result;
  const { name, namespace } = template.metadata ?? {};
  const metadata = copyJson({ ...view.metadata, name, namespace });
  if (template.metadata || Object.keys(metadata).length > 0) template.metadata = metadata;
  template.spec = view.spec;
  return result;
}

/**
 * A Job's template cannot change. A Deployment whose ReplicaSet differs from it makes another one,
 * and would do so without end.
 */
export function isTemplateFixed({ object, request }: Subject): boolean {
  if (object.kind === 'Job') return request.operation !== 'CREATE';
  const isOwned = object.metadata.ownerReferences?.some(({ controller }) => controller);
  return object.kind === 'ReplicaSet' && isOwned === true;
}
