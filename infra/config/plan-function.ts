import type * as z from 'zod';
import { isReadOnly } from '../../shared/cluster/permissions.ts';
import { bindPolicy, SYSTEM_NAMESPACES } from '../../shared/policy/bind.ts';
import { membersOf } from '../../shared/policy/loaded.ts';
import { bindJob } from '../../shared/policy/run-job.ts';
import { isSecret } from '../../shared/policy/scope.ts';
import { MAX_TIMEOUT_SECONDS } from '../../shared/policy/time-limits.ts';
import type { LoadedDefinition } from '../loaders/load.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import { type PlannedFunction, shownNameOf } from './deployment.ts';
import { type FunctionConfig, functionName } from './function-schema.ts';
import { blindSpotsOf, exemptionsFor, isFromFolder, mistakesOfFolder } from './plan-folder.ts';
import { configSchema } from './schema.ts';
import { declaredWakesOf } from './wakes.ts';

/** The top-level keys that reach into each entry. */
export const sharedSchema = configSchema.pick({
  exemptNamespaces: true,
  exemptSystemNamespaces: true,
  exemptions: true,
  workloadKinds: true,
  help: true,
});
export type SharedConfig = z.output<typeof sharedSchema>;

const WEBHOOK_KEYS = [
  'bundle',
  'keepOwnFunction',
  'help',
  'failurePolicy',
  'namespaceSelector',
  'objectSelector',
  'matchConditions',
  'sendSecrets',
  'ratchet',
] as const;

/** The functions that one entry of `functions` stands for: one, or a set's members. */
export function planEntry(
  entry: string,
  { definition, ...recipe }: LoadedDefinition,
  config: FunctionConfig,
  shared: SharedConfig,
): PlannedFunction[] {
  const { params, failurePolicy, timeoutSeconds, sendSecrets, ratchet, everyMinutes } = config;
  const system = shared.exemptSystemNamespaces ? SYSTEM_NAMESPACES : [];
  const exemptNamespaces = [...new Set([...system, ...shared.exemptNamespaces])];
  const exemptions = [...(config.exemptions ?? []), ...shared.exemptions];
  return [...membersOf(definition, params)].map(([member, code]) => {
    const origin =
      code.type === 'job' ? undefined : bindPolicy(code, { params }).declaration.origin;
    const exempt = { exemptNamespaces, exemptions: exemptionsFor(exemptions, origin) };
    const name = [entry, member || []].flat().join(origin ? '/' : '-');
    const common = { ...recipe, name, entry, member, config, description: code.description };
    if (code.type === 'job') {
      // In a set, the timeout is meant for the webhooks.
      const settings = {
        ...exempt,
        params,
        everyMinutes,
        timeoutSeconds: member ? undefined : timeoutSeconds,
      };
      return { ...common, type: 'job', settings, bound: bindJob(code, settings), policies: [] };
    }
    const settings = {
      ...exempt,
      params,
      failurePolicy,
      timeoutSeconds,
      sendSecrets,
      ratchet,
      help: config.help ?? shared.help,
      workloadKinds: shared.workloadKinds,
    };
    return { ...common, type: 'webhook', settings, bound: bindPolicy(code, settings) };
  });
}

/** What only shows once the config and the policy's declaration are put together. */
export function mistakesOfFunction(planned: PlannedFunction): Mistake[] {
  const { config, member, bound } = planned;
  const found: Mistake[] = [];
  const flag = (key: string, message: string) =>
    found.push({ path: ['functions', planned.entry, key], message });
  if (isFromFolder(planned)) found.push(...mistakesOfFolder(planned));
  else if (member && !functionName.safeParse(planned.name).success)
    flag('use', `gives the name ${planned.name}, which is too long`);
  if ((config.provisionedConcurrency ?? 0) > (config.reservedConcurrency ?? Infinity)) {
    flag('provisionedConcurrency', 'cannot exceed reservedConcurrency');
  }
  for (const key of misplacedKeys(planned)) flag(key, `does not apply to a ${planned.type}`);
  if (planned.type === 'job') return found;
  if (bound.timeoutSeconds > MAX_TIMEOUT_SECONDS)
    flag(
      'timeoutSeconds',
      `must be at most ${MAX_TIMEOUT_SECONDS} (found ${bound.timeoutSeconds})`,
    );
  if (planned.bound.targets.length === 0 && !isFromFolder(planned))
    flag('use', 'has no resource in `on`');
  if (!(bound.declaration.access ?? []).every(isReadOnly)) {
    flag('use', 'declares writes in `access`, but only a job may write');
  }
  return found;
}

/** A set's entry serves webhooks and jobs alike, so it may hold the keys of both. */
function misplacedKeys({ type, member, config, bound }: PlannedFunction): string[] {
  const foreign =
    type === 'job'
      ? WEBHOOK_KEYS.filter((key) => key !== 'sendSecrets' || !bound.declaration.wakeOn)
      : (['everyMinutes', 'wake'] as const);
  return member ? [] : foreign.filter((key) => config[key] !== undefined);
}

export function warningsOfFunction(planned: PlannedFunction): string[] {
  const loss = planned.type === 'job' ? 'be woken by' : 'see';
  const secrets = `will not ${loss} Secrets; set sendSecrets to true to send them to it, or to false to accept that`;
  const warnings = [
    ...(missesSecrets(planned) ? [secrets] : []),
    ...(isFromFolder(planned) ? blindSpotsOf(planned) : []),
    ...(planned.bound.declaration.warnings ?? []),
  ];
  return warnings.map((warning) => `${shownNameOf(planned)} ${warning}`);
}

function missesSecrets(planned: PlannedFunction): boolean {
  if (planned.config.sendSecrets !== undefined) return false;
  return (planned.type === 'job' ? declaredWakesOf(planned) : [planned.bound]).some(
    ({ targets, declaration }) => targets.some(isSecret) || declaration.wantsSecrets,
  );
}
