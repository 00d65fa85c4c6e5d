import type { SignIn } from '../cluster/transport.ts';
import { parseJson } from '../json/codec.ts';
import { bindPolicy, type PolicySettings } from '../policy/bind.ts';
import type { DeployedPolicy } from '../policy/deployed.ts';
import { type DefinitionExport, definitionOf, membersOf } from '../policy/loaded.ts';
import { bindJob, type JobSettings } from '../policy/run-job.ts';
import { startWatchdog } from '../policy/watchdog.ts';
import { lambdaServices, type Services } from './services.ts';
import type { FunctionSettings, HeldCode } from './settings.ts';
import { readSideFile } from './side-files.ts';

const MOST_ERRORS_IN_A_ROW = 20;
const STACK_FRAME = /^ {4}at .*:\d+:\d+\)?$/gm;

/** Where a policy's or a job's code is: an index into `modules`, and the key of a set's member. */
export interface CodeAddress {
  readonly module: number;
  readonly member?: string;
}

/** All that an artifact holds besides code. */
export interface FunctionSpec extends FunctionSettings {
  /** For each module, what its loader made of the user's files. */
  readonly data: readonly unknown[];
  readonly policies: readonly (CodeAddress &
    Omit<DeployedPolicy, 'bound'> & { readonly settings: PolicySettings })[];
  readonly job?: CodeAddress & Pick<DeployedPolicy, 'modes'> & { readonly settings: JobSettings };
}

/** What a generated entry imports. What it leaves out stays out of the artifact. */
export interface Parts<Handler> extends Pick<Services, 'meetsConditions'> {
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
  const canRunAway = held.policies.some(({ bound }) => !bound.declaration.bounded);
  const services = {
    ...lambdaServices(),
    meetsConditions: parts.meetsConditions,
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

function bindAll(spec: FunctionSpec, modules: readonly DefinitionExport[]): HeldCode {
  const members = modules.map((exported, index) => {
    const file = (name: string) => readSideFile(index, name);
    return membersOf(definitionOf(exported, { data: spec.data[index], file }));
  });
  const codeAt = ({ module, member }: CodeAddress) => members[module]?.get(member);
  const policies = spec.policies.map(({ name, filter, modes, settings, ...address }) => {
    const code = codeAt(address);
    if (!code || code.type === 'job')
      throw new Error(`${name} is not the policy that it was at synth`);
    return { name, filter, modes, bound: bindPolicy(code, settings) };
  });
  if (!spec.job) return { policies };
  const code = codeAt(spec.job);
  if (code?.type !== 'job') throw new Error(`${spec.function} is not the job that it was at synth`);
  return {
    policies,
    job: { bound: bindJob(code, spec.job.settings, policies), modes: spec.job.modes },
  };
}
