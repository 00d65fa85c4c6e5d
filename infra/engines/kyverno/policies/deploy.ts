import type { DeployedRules } from '../../../../shared/kyverno/admission/deployed.ts';
import {
  type LoadedPolicy,
  type RuleType,
  typeOf,
} from '../../../../shared/kyverno/model/policy.ts';
import { rulesOf } from '../../../../shared/kyverno/rules/autogen.ts';
import { actionsOf } from '../../../../shared/kyverno/validate/failure-action.ts';
import type { Needs } from '../../../../shared/policy/declaration.ts';
import { registryPermissions } from '../../../../shared/registry/aws.ts';
import type { Folder } from '../../engine.ts';
import { originOf } from '../../names.ts';
import { accessOf } from './access.ts';
import { isBounded } from './bounded.ts';
import { entriesOf } from './entries.ts';
import { turnOf } from './one-turn.ts';
import type { ReadPolicy } from './read.ts';
import { selectorsOf } from './selectors.ts';
import { targetsOf } from './targets.ts';

/** A policy's rules of one type, with their declaration. `undefined` if no request could reach any. */
export function deployedRules(
  { document, policy: whole, celAccess = [], mutatesInOneWebhook }: ReadPolicy,
  type: RuleType,
  folder: Folder,
): DeployedRules | undefined {
  const policy = { ...whole, rules: whole.rules.filter((rule) => typeOf(rule) === type) };
  const on = targetsOf(rulesOf(policy), folder);
  if (on.length === 0 || (!policy.admission && type !== 'validate')) return undefined;
  const mayEdit = type === 'mutate' || type === 'verifyImages';
  const { namespaceSelected, ...selectors } = selectorsOf(policy, {
    byNameAlone: mayEdit && mutatesInOneWebhook,
  });
  const access = [...accessOf(policy, folder.params, namespaceSelected), ...celAccess];
  const declaration: DeployedRules['declaration'] = {
    on,
    ...selectors,
    origin: originOf(document.object),
    strictestMode: type === 'validate' ? strictestModeOf(policy) : 'enforce',
    failurePolicy: policy.failurePolicy,
    timeoutSeconds: policy.timeoutSeconds,
    ...(isBounded(policy) && { bounded: true }),
    ...(access.length > 0 && { access, judgesOffline: true }),
    ...registryNeedsOf({ document, policy }, folder),
    ...(type === 'mutate' && { reinvocationPolicy: 'IfNeeded' as const }),
    ...(mayEdit && { turn: turnOf(policy, selectors.namespaceSelector) }),
  };
  return { policy, declaration, namespaceSelected };
}

export function registryNeedsOf({ document, policy }: ReadPolicy, folder: Folder): Needs {
  const lookups = policy.rules.flatMap(entriesOf).flatMap(({ entry }) => entry.imageRegistry ?? []);
  if (lookups.length === 0) return {};
  if (folder.params.registries.length === 0) {
    folder.warn(
      document,
      'it looks images up, and can judge none until params.registries lists their registries',
    );
  }
  if (lookups.some((lookup) => 'imageRegistryCredentials' in lookup)) {
    folder.warn(
      document,
      'its imageRegistryCredentials are not used; name a secret in params.hosts',
    );
  }
  const aws = registryPermissions(folder.params);
  return { readsRegistries: true, ...(aws.length > 0 && { aws }) };
}

/** A policy that is not for admission still has its findings reported. */
export function strictestModeOf(policy: LoadedPolicy) {
  if (!policy.admission) return 'audit';
  const enforces = policy.rules.some(({ validate }) => {
    const { usual, overrides } = actionsOf(policy, validate);
    return usual === 'Enforce' || overrides.some(({ action }) => action === 'Enforce');
  });
  if (enforces) return 'enforce';
  return policy.emitWarning ? 'warn' : 'audit';
}
