import { inCluster } from '../../shared/policy/deployed.ts';
import { matchesAny } from '../../shared/policy/exemptions.ts';
import { labelOf } from '../../shared/policy/label.ts';
import type { Simulator } from '../../shared/simulator/simulator.ts';
import { type Cluster, type Deployment, deployedPolicy, policiesOf } from '../config/deployment.ts';
import { exemptionsOf, expiryWarnings } from '../config/expiry.ts';

/**
 * One cluster of a config, with no cluster to read. Without `aws`, a policy that calls AWS is not
 * run: it would use the caller's own credentials.
 */
export function simulatorOf(
  deployment: Deployment,
  cluster: Cluster,
  { aws = false } = {},
): Simulator {
  const policies = policiesOf(deployment)
    .map((planned) => {
      const isWithheld = !aws && Boolean(planned.bound.declaration.aws?.length);
      const withheld = isWithheld ? 'the policy calls AWS; pass --aws to let it' : undefined;
      return { ...inCluster(deployedPolicy(deployment, planned), cluster.name), withheld };
    })
    .filter(({ mode }) => mode !== 'off');
  return { place: { deployment: deployment.name, cluster: cluster.name }, policies };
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
