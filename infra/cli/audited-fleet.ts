import type { Simulator } from '../../shared/simulator/simulator.ts';
import type { AuditedCluster } from '../check/audit-fleet.ts';
import { simulatorOf } from '../check/simulator.ts';
import type { Deployment } from '../config/deployment.ts';
import { requireContext } from '../config/fleet.ts';
import { openKubeconfig } from '../operate/kubeconfig.ts';
import { type JudgingOptions, warningsOf } from './judging.ts';
import { policyWatchdog } from './stall-guard.ts';
import { tell } from './terminal.ts';

/** Every cluster of these configs, with its own modes and params. One that a config lacks has no policies by it. */
export function fleetFrom(
  deployments: readonly Deployment[],
  options: JudgingOptions,
): AuditedCluster[] {
  const watchdog = policyWatchdog();
  const entries = deployments.flatMap(({ clusters }) => clusters);
  const files = [options.config, options.against];

  const fleet = [...new Set(entries.map(({ name }) => name))].map((name) => {
    const simulators = deployments.map((deployment, at): Simulator => {
      const cluster = deployment.clusters.find((one) => one.name === name);
      if (cluster) return { ...simulatorOf(deployment, cluster, options), watchdog };
      tell(`warning: ${files[at]} has no cluster ${name}, so by it no policy applies there`);
      const place = { deployment: deployment.name, cluster: name };
      return { place, policies: [], meetsConditions: undefined };
    });
    const context = entries.find((one) => one.name === name && one.context)?.context;
    async function open() {
      requireContext({ name, context }, entries);
      return openKubeconfig({ kubeconfig: options.kubeconfig, context });
    }
    return { name, simulators, open };
  });
  for (const warning of warningsOf(fleet.flatMap(({ simulators }) => simulators)))
    tell(`warning: ${warning}`);
  return fleet;
}
