// Kubernetes' own ValidatingAdmissionPolicy and MutatingAdmissionPolicy, with their bindings.
import mutators from '../../../shared/admission-policies/mutators.ts';
import validators from '../../../shared/admission-policies/validators.ts';
import { kindOf } from '../../../shared/kubernetes/resource.ts';
import { packagePath } from '../../package-root.ts';
import type { Engine, EnginePart, Folder } from '../engine.ts';
import { mergeSchemasFor } from './merge-schemas.ts';
import { FAMILIES, GROUP, loadPolicies } from './policies.ts';

const VERSIONS = ['v1', 'v1beta1', 'v1alpha1'];
const POLICY_KINDS = Object.values(FAMILIES).flatMap(({ kind }) => [kind, `${kind}Binding`]);
/** They register some other program's webhooks, and hold no policy. */
const PASSED_OVER = ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'];

export const kubernetes: Engine = {
  ownsGroup: (group) => group === GROUP,
  isClusterWide: ({ group }) => group === GROUP,
  load(folder) {
    refuseUnknown(folder);
    const mutating = loadPolicies(folder, 'mutator');
    const validating = loadPolicies(folder, 'validator');
    const parts: (EnginePart | false)[] = [
      mutating.length > 0 && {
        module: packagePath('shared/admission-policies/mutators.ts'),
        exported: mutators,
        data: {
          policies: mutating,
          schemas: mergeSchemasFor(
            folder,
            mutating.flatMap(({ bindings }) => bindings.flatMap(({ reach }) => reach.on)),
          ),
        },
      },
      validating.length > 0 && {
        module: packagePath('shared/admission-policies/validators.ts'),
        exported: validators,
        data: { policies: validating },
      },
    ];
    return parts.filter((part) => part !== false);
  },
};

function refuseUnknown(folder: Folder): void {
  for (const document of folder.documents) {
    const { group, version, kind } = kindOf(document.object);
    if (group !== GROUP || PASSED_OVER.includes(kind)) continue;
    if (!POLICY_KINDS.includes(kind)) {
      const message = `its kind is not supported; the kinds are ${POLICY_KINDS.join(', ')}`;
      folder.refuse(document, message, { path: ['kind'] });
    } else if (!VERSIONS.includes(version)) {
      const message = `its version is not supported; the versions are ${VERSIONS.join(', ')}`;
      folder.refuse(document, message, { path: ['apiVersion'] });
    }
  }
}
