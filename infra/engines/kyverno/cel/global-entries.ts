import { apiVersionOf } from '../../../../shared/kubernetes/resource.ts';
import type { GlobalEntry } from '../../../../shared/kyverno/cel/libraries/global-context.ts';
import { addressOf } from '../../../../shared/kyverno/context/url-path.ts';
import type { Folder } from '../../engine.ts';
import { globalEntrySpec } from '../policies/schema.ts';

/** The folder's GlobalContextEntry of this name, or else why it cannot be used. */
export function globalEntryNamed(name: string, folder: Folder): GlobalEntry | string {
  const document = folder.documents.find(
    ({ object }) => object.kind === 'GlobalContextEntry' && object.metadata.name === name,
  );
  const spec = document && globalEntrySpec.safeParse(document.object.spec).data;
  if (!spec) return `put a valid GlobalContextEntry ${name} in the folder`;
  const projections = Object.fromEntries(spec.projections.map((one) => [one.name, one.jmesPath]));
  if (spec.kubernetesResource) {
    const { resource: plural, namespace, ...type } = spec.kubernetesResource;
    return { projections, read: { apiVersion: apiVersionOf(type), plural, namespace } };
  }
  const { urlPath = '', method, jmesPath } = spec.apiCall ?? {};
  const [path = '', query] = urlPath.split('?');
  const address = addressOf<string>(path.split('/').filter(Boolean));
  const { labelSelector, fieldSelector, ...others } = Object.fromEntries(
    new URLSearchParams(query),
  );
  if (
    !address ||
    address.subresource ||
    method === 'POST' ||
    jmesPath ||
    Object.keys(others).length > 0
  ) {
    return `the GlobalContextEntry ${name} must get or list objects of the cluster, with at most selectors`;
  }
  const { plural, namespace, name: one } = address;
  const read = { apiVersion: apiVersionOf(address), plural, namespace, name: one };
  return { projections, read: { ...read, labelSelector, fieldSelector, asList: true } };
}
