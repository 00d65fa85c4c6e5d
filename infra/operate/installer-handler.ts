// The Lambda behind `installOnDeploy`. It is compiled by itself, and never imports CDK or the CLI.
import { once } from 'node:events';
import { describeError } from '../../shared/errors/describe.ts';
import { writeToStdout } from '../../shared/telemetry/log.ts';
import { answer, type InstallerEvent, originOf, physicalIds } from './installer-event.ts';
import { createOrUpdate, type InstallerRun, remove } from './installer-steps.ts';
import { readStackPhase } from './stack-phase.ts';

/** Kept back for the answer, without which CloudFormation would wait out its own timeout. */
const ANSWER_MS = 20_000;
/** A run waits up to four times for AWS to apply something new, and each wait gets this share. */
const PATIENCE_SHARE = 0.1;

export async function handler(
  event: InstallerEvent,
  context: { getRemainingTimeInMillis(): number },
): Promise<void> {
  const { RequestType: request, ResourceProperties: properties } = event;
  // Only CloudFormation's events are work. Any other call just keeps the function active.
  if (!request) return;
  const log = (fields: object) =>
    writeToStdout({
      event: 'install',
      deployment: properties.deployment,
      eks: properties.eks,
      ...fields,
    });
  const ids = physicalIds(properties);
  const availableMs = context.getRemainingTimeInMillis() - ANSWER_MS;
  const run: InstallerRun = {
    event,
    signal: AbortSignal.timeout(availableMs),
    patienceMs: availableMs * PATIENCE_SHARE,
    physicalId: event.PhysicalResourceId ?? (request === 'Create' ? ids.untouched : ids.installed),
    report: (message) => log({ message }),
    readPhase: () =>
      readStackPhase(event.StackId).catch((error: unknown) => {
        log({ message: `the stack's status cannot be read: ${describeError(error)}` });
        return undefined;
      }),
  };

  const phase = request === 'Create' ? undefined : await run.readPhase();
  const failure = await Promise.race([
    request === 'Delete' ? remove(run, phase) : createOrUpdate(run),
    once(run.signal, 'abort').then(() =>
      Promise.reject(new Error('the installer ran out of time')),
    ),
  ]).then(
    () => undefined,
    (error: unknown) => describeError(error).slice(0, 1000),
  );
  // A failure while CloudFormation undoes something would leave the stack stuck for every cluster.
  const undoing = phase === 'reverting' || (request === 'Delete' && !originOf(event));
  if (failure && undoing)
    run.report(`the rollback goes on without this cluster; run \`gatehouse doctor\`: ${failure}`);
  const result =
    failure && !undoing
      ? { Status: 'FAILED' as const, Reason: failure }
      : { Status: 'SUCCESS' as const };
  log({ request, ...result });
  await answer(event, { ...result, PhysicalResourceId: run.physicalId });
}
