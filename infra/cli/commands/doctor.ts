import { diagnose } from '../../operate/doctor.ts';
import { faultsOfIdleStack } from '../../operate/fleet-cluster.ts';
import {
  type OperatingOptions,
  operatedFrom,
  operatingCommand,
  withClientCertificate,
  withCluster,
  withStack,
} from '../operating.ts';
import { print } from '../terminal.ts';

export const doctor = withClientCertificate(
  withCluster(
    withStack(
      operatingCommand(
        'doctor',
        'Find what is wrong between a cluster and its stack, and say what to do',
        ['doctor --cluster prod --context prod'],
      ),
    ),
  ),
).action(async (options: OperatingOptions) => {
  const { cluster, deployed, idle } = await operatedFrom(options);
  const { faults: own, warnings } = await diagnose(deployed, cluster.installation.client);
  const faults = [...own, ...(idle ? await faultsOfIdleStack(cluster, idle) : [])];
  for (const { problem, remedy } of faults) print(`problem: ${problem}\n  fix: ${remedy}`);
  for (const warning of warnings) print(`warning: ${warning}`);
  if (faults.length > 0) process.exitCode = 1;
  else print(`${deployed.cluster.name} matches the stack, and every endpoint answers`);
});
