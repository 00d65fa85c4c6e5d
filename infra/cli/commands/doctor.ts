import { diagnose } from '../../operate/doctor.ts';
import { openKubeconfig } from '../../operate/kubeconfig.ts';
import {
  deployedClusterFrom,
  type OperatingOptions,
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
  const [deployed, { client }] = await Promise.all([
    deployedClusterFrom(options),
    openKubeconfig(options),
  ]);
  const { faults, warnings } = await diagnose(deployed, client);
  for (const { problem, remedy } of faults) print(`problem: ${problem}\n  fix: ${remedy}`);
  for (const warning of warnings) print(`warning: ${warning}`);
  if (faults.length > 0) process.exitCode = 1;
  else print(`${deployed.cluster.name} matches the stack, and every endpoint answers`);
});
