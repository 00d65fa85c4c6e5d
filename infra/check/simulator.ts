import type { Needs } from '../../shared/policy/declaration.ts';
import { inCluster } from '../../shared/policy/deployed.ts';
import { matchesAny } from '../../shared/policy/exemptions.ts';
import { labelOf } from '../../shared/policy/label.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { type Cluster, type Deployment, deployedPolicy, policiesOf } from '../config/deployment.ts';
import { exemptionsOf, expiryWarnings } from '../config/expiry.ts';
import { seenFrom } from '../config/forms.ts';

interface Allowed {
  readonly aws?: boolean;
  readonly registries?: boolean;
}

/**
 * One cluster of a config, with no cluster to read. Without `aws`, a policy that calls AWS is not
 * run: it would use the caller's own credentials. Nor, without `registries`, is one that contacts them.
 */
export function simulatorOf(
  deployment: Deployment,
  cluster: Cluster,
  allowed: Allowed = {},
): Simulator {
  const policies = policiesOf(seenFrom(cluster.name, deployment))
    .map((planned) => {
      const withheld = whyWithheld(planned.bound.declaration, allowed);
      return { ...inCluster(deployedPolicy(deployment, planned), cluster.name), withheld };
    })
    .filter(({ mode }) => mode !== 'off');
  return {
    place: { deployment: deployment.name, cluster: cluster.name },
    policies,
    meetsConditions: deployment.meetsConditions,
  };
}

function whyWithheld(needs: Needs, allowed: Allowed): string | undefined {
  const lacksAws = Boolean(needs.aws?.length) && !allowed.aws;
  if (needs.readsRegistries && !allowed.registries) {
    return `the policy contacts image registries; pass --registries${lacksAws ? ' and --aws' : ''} to let it`;
  }
  return lacksAws ? 'the policy calls AWS; pass --aws to let it' : undefined;
}

/** Of the exemptions in this cluster that have expired, or soon will. */
export function expiryWarningsIn({ place, policies }: Simulator): string[] {
  return expiryWarnings(
    policies.map((policy) => ({
      name: labelOf(policy).function,
      exemptions: exemptionsOf(policy.bound).filter(({ clusters }) =>
        matchesAny(clusters, [place.cluster]),
      ),
    })),
  );
}
