import { resolve } from 'node:path';
import { stackKeysOf } from '../../config/stacks.ts';
import { findDeployedStack } from '../../operate/deployed-stack.ts';
import { stackAddress } from '../../operate/stack-address.ts';
import { untilAtRest } from '../../rollout/readiness.ts';
import { rollBack } from '../../rollout/roll-back.ts';
import {
  fleetAccessFrom,
  type OperatingOptions,
  ROLLOUT_DIR,
  withClientCertificate,
} from '../operating.ts';
import { collect, command } from '../options.ts';
import { print, tell } from '../terminal.ts';

export const rollback = withClientCertificate(
  command(
    'rollback',
    "Return a stack's functions and its clusters' webhooks to the release before",
    ['rollback --stack eu'],
  ),
)
  .option('--stack <name>', 'an entry of `stacks` (default: the only stack)')
  .option('--kubeconfig <file>', "holds each cluster's context (default: as kubectl finds it)")
  .option(
    '--skip <cluster>',
    'leave this cluster as it is, as when it is down; repeatable',
    collect,
  )
  .action(async ({ skip = [], ...options }: OperatingOptions & { skip?: readonly string[] }) => {
    const access = fleetAccessFrom(options);
    const keys = stackKeysOf(access.fleet, access.fleet.clusters);
    if (options.stack === undefined && keys.length > 1)
      throw new Error(`there are several stacks; pass --stack with one of ${keys.join(', ')}`);
    const address = stackAddress(access.fleet, options.stack ?? keys[0]);
    await untilAtRest(address, print);
    const stack = await findDeployedStack(address);
    const undone = await rollBack(stack, { ...access, skip, workDir: resolve(ROLLOUT_DIR) });
    for (const line of undone) tell(line);
    if (undone.length > 0) throw new Error('the rollback is not complete; run it again');
    print(`${address.stackName} is rolled back; the next \`gatehouse rollout\` moves it forward`);
  });
