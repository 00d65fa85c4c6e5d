import { matchesAny } from '../../shared/policy/exemptions.ts';
import type { Hook, Setting } from '../../shared/simulator/hook.ts';
import { type Cluster, type Deployment, modeIn, webhooksOf } from '../config/deployment.ts';
import { exemptionsOf, expiryWarnings } from '../config/expiry.ts';
import { filterOf } from '../config/plan-audit.ts';

/** The policies of one config, as one of its clusters has them. */
export interface Panel {
  readonly place: Setting['place'];
  readonly hooks: readonly Hook[];
  /** Of exemptions that have expired, or soon will. */
  readonly warnings: readonly string[];
}

/** Without `aws`, a policy that calls AWS is not run: it would use the caller's own credentials. */
export function panelOf(deployment: Deployment, cluster: Cluster, { aws = false } = {}): Panel {
  const hooks = webhooksOf(deployment)
    .map((webhook): Hook => {
      const { name, bound } = webhook;
      const isWithheld = !aws && Boolean(bound.declaration.aws?.length);
      const withheld = isWithheld ? 'the policy calls AWS; pass --aws to let it' : undefined;
      return { name, bound, mode: modeIn(cluster, webhook), filter: filterOf(webhook), withheld };
    })
    .filter(({ mode }) => mode !== 'off');
  const inThisCluster = hooks.map(({ name, bound }) => ({
    name,
    exemptions: exemptionsOf(bound).filter(({ clusters }) => matchesAny(clusters, [cluster.name])),
  }));
  return {
    place: { deployment: deployment.name, cluster: cluster.name },
    hooks,
    warnings: expiryWarnings(inThisCluster),
  };
}
