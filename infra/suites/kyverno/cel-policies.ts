// ValidatingPolicy, MutatingPolicy, ImageValidatingPolicy and GeneratingPolicy.
import type { Subject } from '../../../shared/admission-policies/evaluate.ts';
import { type KubernetesObject, kindOf, pluralOf } from '../../../shared/kubernetes/resource.ts';
import { applyPolicy, howMatched } from '../../../shared/kyverno/cel/apply.ts';
import { isNamespaceSelected } from '../../../shared/kyverno/cel/namespace-selector.ts';
import type { CelResult } from '../../../shared/kyverno/cel/policy.ts';
import { subjectOf } from '../../../shared/review/request.ts';
import { builtInResource } from '../../../shared/simulator/kinds.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { folderParams } from '../../engines/folder-params.ts';
import { CEL_GROUP, readCelPolicies } from '../../engines/kyverno/cel/index.ts';
import { loadDocuments } from '../../loaders/policy-folder.ts';
import { NotStated } from './cluster.ts';
import { type Inputs, PAYLOAD } from './inputs.ts';
import { folderOf } from './loading.ts';
import type { Applied, PolicyKind } from './tested-policy.ts';

export const celPolicies: PolicyKind = {
  owns: (object) => kindOf(object).group === CEL_GROUP,
  load(document, inputs) {
    const { policy, action } = read(document, inputs);
    const mutates = document.object.kind.endsWith('MutatingPolicy');
    async function readImage(reference: string) {
      const stated = inputs.images.find(({ image }) => image === reference);
      if (stated) return stated;
      throw new NotStated(`it asks a registry about ${reference}; add it to the test's context`);
    }
    return {
      mutates,
      async apply({ request, cluster }) {
        const sent = subjectOf(request) as KubernetesObject & { payload?: KubernetesObject };
        const isPayload = sent.kind === PAYLOAD;
        if (isPayload && policy.match) return { verdicts: [] };
        const object = (isPayload && sent.payload) || sent;
        const subject: Subject = {
          object,
          oldObject: (request.oldObject ?? undefined) as Subject['oldObject'],
          request,
          cluster,
        };
        const isMatched =
          howMatched(policy, subject) && (await isNamespaceSelected(policy, subject));
        if (!isMatched) return { verdicts: [] };
        return appliedOf(await applyPolicy(policy, action, subject, { readImage }));
      },
    };
  },
};

/** Throws an `InputError` if the policy is refused. */
function read(document: FolderDocument, inputs: Inputs) {
  const { documents, params } = folderOf(document, inputs);
  // A test has no config to name the custom kinds that it uses.
  const resources = [...inputs.resources, ...inputs.stored]
    .filter((object) => !builtInResource(kindOf(object)))
    .map(({ apiVersion, kind }) => ({ apiVersion, kind, plural: pluralOf(kind) }));
  const all = folderParams.parse({ ...params, resources });
  const [found] = readCelPolicies(loadDocuments(documents, all, { isTrial: true }).folder);
  if (!found) throw new Error('the loader passed it over');
  return found;
}

function appliedOf({ status, message, generated, patched }: CelResult): Applied {
  return { verdicts: [{ status, message, generated }], object: patched };
}
