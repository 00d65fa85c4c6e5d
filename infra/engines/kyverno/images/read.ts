import { asksForSigners, type Verification } from '../../../../shared/kyverno/images/model.ts';
import type { LoadedPolicy, Rule } from '../../../../shared/kyverno/model/policy.ts';
import type { Folder } from '../../engine.ts';
import type { ReadPolicy } from '../policies/read.ts';
import { checkedAt } from '../policies/spec.ts';
import { attestorsOf, faultsOfVerification } from './faults.ts';
import { prefixOf } from './needs.ts';
import { verificationsSchema } from './schema.ts';

/**
 * The policy with its `verifyImages` entries checked. A rule has one action, which the interpreter
 * looks for in `validate`, so one whose entries differ in theirs becomes several of one name.
 */
export function readImageRules({ document, policy }: ReadPolicy, folder: Folder): LoadedPolicy {
  const rules = policy.rules.flatMap((rule, index): Rule[] => {
    if (!rule.verifyImages?.length) return [rule];
    const within = ['spec', 'rules', index, 'verifyImages'];
    const entries =
      checkedAt(verificationsSchema, { value: rule.verifyImages, within }, document, folder) ?? [];
    for (const [at, entry] of entries.entries()) {
      const spot = { path: [...within, at] };
      for (const message of faultsOfVerification(entry, entries)) {
        folder.refuse(document, `rule ${rule.name}: ${message}`, spot);
      }
      for (const message of doubtsOf(entry, folder)) {
        folder.warn(document, `rule ${rule.name}: ${message}`, spot);
      }
    }
    return [...new Set(entries.map(({ failureAction }) => failureAction))].map((failureAction) => ({
      ...rule,
      verifyImages: entries.filter((entry) => entry.failureAction === failureAction),
      validate: { failureAction, allowExistingViolations: false },
    }));
  });
  return { ...policy, rules };
}

function doubtsOf(
  entry: Verification & { imageRegistryCredentials?: unknown },
  { params }: Folder,
) {
  const open = entry.imageReferences.find((pattern) => !prefixOf(pattern));
  const readsRegistries = asksForSigners(entry) || entry.mutateDigest;
  return [
    open &&
      readsRegistries &&
      params.registries.length === 0 &&
      `${open} names no one registry, so its images fail until params.registries lists theirs`,
    entry.imageRegistryCredentials &&
      'its imageRegistryCredentials are not used; ECR needs none, and for others name a secret in params.hosts',
    attestorsOf(entry).some(({ keys }) => keys?.ctlog?.tsaCertChain) &&
      'a key does not expire, so tsaCertChain is not used with one',
  ].filter((message) => typeof message === 'string');
}
