import type { SignIn } from '../cluster/transport.ts';
import { parseJson } from '../json/codec.ts';
import type { DefinitionExport } from '../policy/loaded.ts';
import { startWatchdog } from '../policy/watchdog.ts';
import { bindAll, type HeldSpec } from './bind-all.ts';
import { lambdaServices, type Services } from './services.ts';
import type { FunctionSettings, HeldCode } from './settings.ts';

const MOST_ERRORS_IN_A_ROW = 20;
const STACK_FRAME = /^ {4}at .*:\d+:\d+\)?$/gm;

/** All that an artifact holds besides code. */
export interface FunctionSpec extends FunctionSettings, HeldSpec {}

/** What a generated entry imports. What it leaves out stays out of the artifact. */
export interface Parts<Handler> extends Pick<Services, 'meetsConditions' | 'judgeTogether'> {
  readonly modules: readonly DefinitionExport[];
  makeHandler(held: HeldCode, settings: FunctionSettings, services: Services): Handler;
  withClusterAccess?(
    services: Services,
    settings: FunctionSettings,
    eksAccount?: Parts<Handler>['eksAccount'],
  ): Services;
  eksAccount?(clusterName: string): SignIn;
}

/** A function's Lambda handler, from its `FunctionSpec` as JSON text and its code. */
export function start<Handler>(specText: string, parts: Parts<Handler>): Handler {
  const spec = parseJson(specText) as FunctionSpec;
  const held = bindAll(spec, parts.modules);
  const canRunAway = held.policies
    .flatMap(({ bound, variants }) => [bound, ...(variants?.values() ?? [])])
    .some(({ declaration }) => !declaration.bounded);
  const services = {
    ...lambdaServices(spec.stack),
    meetsConditions: parts.meetsConditions,
    judgeTogether: parts.judgeTogether,
    ...(canRunAway && { watchdog: startWatchdog() }),
  };
  if (spec.bundle) outliveStrayErrors(spec, services);
  return parts.makeHandler(
    held,
    spec,
    parts.withClusterAccess?.(services, spec, parts.eksAccount) ?? services,
  );
}

/**
 * A promise that nobody awaits, or a throw in a timer, would end the process, and with it the
 * verdicts of the other policies. The policy at fault has answered already, or will time out.
 */
function outliveStrayErrors({ deployment, function: name }: FunctionSpec, { write }: Services) {
  // The message is left out: it may quote a Secret, and there is no request here to redact it by.
  const record = (error: unknown) =>
    write({
      event: 'stray-error',
      deployment,
      function: name,
      error:
        error instanceof Error
          ? [error.name, ...(error.stack?.match(STACK_FRAME) ?? [])].join('\n')
          : 'not an Error',
    });
  // Lambda's runtime has listeners of its own, which exit.
  for (const event of ['unhandledRejection', 'uncaughtException']) {
    process.removeAllListeners(event).on(event, record);
  }
  // Ending a `setImmediate` callback can leave Node's own queue throwing for ever, before any timer.
  let inARow = 0;
  process.on('uncaughtException', () => {
    if (++inARow > MOST_ERRORS_IN_A_ROW) process.exit(1);
    setTimeout(() => {
      inARow = 0;
    }).unref();
  });
}
