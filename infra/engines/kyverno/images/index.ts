// The `verifyImages` rules of ClusterPolicies and Policies: a validator and a mutator for each.
import type { DeployedRules } from '../../../../shared/kyverno/admission/deployed.ts';
import { verificationsOf } from '../../../../shared/kyverno/images/model.ts';
import exported, { type ImageDeployment } from '../../../../shared/kyverno/images/module.ts';
import type { Needs } from '../../../../shared/policy/declaration.ts';
import { registryPermissions } from '../../../../shared/registry/aws.ts';
import { packagePath } from '../../../package-root.ts';
import type { EnginePart, Folder } from '../../engine.ts';
import { deployedRules, strictestModeOf } from '../policies/deploy.ts';
import type { ReadPolicy } from '../policies/read.ts';
import { keyAccessOf, keyPermissionsOf, registriesOf } from './needs.ts';
import { readImageRules } from './read.ts';

export function loadImageRules(all: readonly ReadPolicy[], folder: Folder): EnginePart[] {
  const deployed = all.flatMap(
    (read) =>
      deployedRules({ ...read, policy: readImageRules(read, folder) }, 'verifyImages', folder) ??
      [],
  );
  const { hosts } = folder.params;
  const registries = [
    ...new Set([...folder.params.registries, ...registriesOf(deployed.flatMap(entriesOf))]),
  ];
  const reach = { readsRegistries: true, aws: registryPermissions({ registries, hosts }) };
  const policies = deployed.map((each) => verifying(each, reach));
  const pinning = deployed
    .filter((each) => strictestModeOf(each.policy) === 'enforce')
    .filter((each) => entriesOf(each).some(({ mutateDigest }) => mutateDigest))
    .map(({ declaration, ...rest }) => ({
      ...rest,
      // Another mutator may add a container, or point an image at a mirror.
      declaration: { ...declaration, ...reach, reinvocationPolicy: 'IfNeeded' as const },
    }));
  const data: ImageDeployment = { policies, pinning, registries, hosts };
  const module = packagePath('shared/kyverno/images/module.ts');
  return policies.length > 0 ? [{ module, exported, data }] : [];
}

function entriesOf({ policy }: DeployedRules) {
  return policy.rules.flatMap(verificationsOf);
}

function verifying(deployed: DeployedRules, reach: Needs): DeployedRules {
  const entries = entriesOf(deployed);
  const access = [...(deployed.declaration.access ?? []), ...keyAccessOf(entries)];
  const declaration: DeployedRules['declaration'] = {
    ...deployed.declaration,
    ...reach,
    ...(access.length > 0 && { access }),
    aws: [...(reach.aws ?? []), ...keyPermissionsOf(entries)],
    strictestMode: strictestModeOf(deployed.policy),
  };
  return { ...deployed, declaration };
}
