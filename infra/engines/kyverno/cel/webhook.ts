// From a checked policy to the declaration of its validator or its mutator.
import { reachOf } from '../../../../shared/admission-policies/interception.ts';
import type { MatchResources } from '../../../../shared/admission-policies/resource-rules.ts';
import type { CelPolicy } from '../../../../shared/kyverno/cel/policy.ts';
import type { PolicyDeclaration } from '../../../../shared/policy/declaration.ts';
import { registryPermissions } from '../../../../shared/registry/aws.ts';
import { allowsAutogen, CONTROLLER_NAMES, controllersMatch } from './autogen.ts';
import type { Checked, Source } from './read.ts';
import type { AdmittingSpec, ValidatingSpec } from './specs.ts';

type Mode = NonNullable<PolicyDeclaration['strictestMode']>;

/** One that is off at admission only reports, as it does in Kyverno's background scans. */
export function modeOf({ validationActions: actions, evaluation }: ValidatingSpec): Mode {
  if (!evaluation.admission) return 'audit';
  if (actions.length === 0 || actions.includes('Deny')) return 'enforce';
  return actions.includes('Warn') ? 'warn' : 'audit';
}

export function autogenOf(
  { folder, document }: Source,
  { match }: CelPolicy,
  { autogen }: AdmittingSpec,
) {
  if (!match || !allowsAutogen(match)) return undefined;
  const named = autogen.podControllers?.controllers;
  for (const name of named?.filter((one) => !CONTROLLER_NAMES.includes(one)) ?? []) {
    const path = ['spec', 'autogen', 'podControllers', 'controllers'];
    folder.warn(
      document,
      `autogen passes over ${name}; use one of ${CONTROLLER_NAMES.join(', ')}`,
      { path },
    );
  }
  return controllersMatch(match, named);
}

/** `undefined`, with a warning, for a policy that no request can reach. */
export function declarationOf(
  { folder, document }: Source,
  { policy: { origin, match, autogen }, needs: { access, bounded } }: Checked,
  { failurePolicy, webhookConfiguration }: AdmittingSpec,
  type: 'validator' | 'mutator',
): PolicyDeclaration | undefined {
  if (!match) {
    folder.warn(document, 'its mode is JSON, so it judges no request; gatehouse test can run it');
    return undefined;
  }
  const resourceRules = [match, autogen].flatMap((one) => one?.resourceRules ?? []);
  const all: MatchResources = { ...match, resourceRules };
  const reach = reachOf([all], { type, resourceOfPlural: folder.resourceOfPlural });
  if (reach.on.length === 0) {
    folder.warn(document, `its rules match no request that a ${type} receives`);
    return undefined;
  }
  return {
    ...reach,
    ...webhookConfiguration,
    ...(access.length > 0 && { access, judgesOffline: true }),
    origin,
    failurePolicy,
    bounded,
  };
}

/** The data of a policy that contacts these registries, and those of the folder's params. */
export function reaching(
  { folder }: Source,
  declaration: PolicyDeclaration,
  own: readonly string[] = [],
) {
  const reach = {
    registries: [...new Set([...own, ...folder.params.registries])],
    hosts: folder.params.hosts,
  };
  const aws = registryPermissions(reach);
  return {
    reach,
    declaration: { ...declaration, readsRegistries: true, ...(aws.length > 0 && { aws }) },
  };
}

/** A tenant chooses an image's name, so only the config can say which hosts may be contacted. */
export function requireRegistries(
  { folder, document }: Source,
  declaration: PolicyDeclaration,
): void {
  if (folder.isTrial || folder.params.registries.length > 0) return;
  const { strictestMode = 'enforce', failurePolicy } = declaration;
  const wouldDenyAll = strictestMode === 'enforce' && failurePolicy !== 'Ignore';
  const message =
    'it reads images from registries that it does not name; list them in params.registries';
  folder[wouldDenyAll ? 'refuse' : 'warn'](document, message);
}
