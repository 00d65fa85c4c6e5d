import { isDnsLabel } from '../kubernetes/names.ts';
import { decide } from '../policy/decision.ts';
import { DEFAULT_TIMEOUT_SECONDS, policyLimitMs } from '../policy/time-limits.ts';
import type { PolicyDecision } from './answer.ts';
import { appHandler, type Call } from './app.ts';
import { CODE_MARK } from './paths.ts';
import type { Services } from './services.ts';
import type { FunctionSettings, HeldCode } from './settings.ts';

/** Takes what no route matches, so that a webhook that outlives its function blocks nothing. */
export function fallbackHandler(_held: HeldCode, settings: FunctionSettings, services: Services) {
  return appHandler({
    ...services,
    settings,
    limitMs: () => policyLimitMs(DEFAULT_TIMEOUT_SECONDS),
    async judge(_request, call) {
      return { decisions: [allowStale(call.calledFunction, 'deployed', call)], patch: [] };
    },
    probe: async () => ({ function: settings.function }),
  });
}

/** Allows, with a warning, what a webhook asks of a function or a policy that is gone. */
export function allowStale(name: string, where: string, { place }: Call): PolicyDecision {
  const unnamed = name === CODE_MARK ? 'a policy' : 'this function';
  const reason = `${isDnsLabel(name) ? name : unnamed} is no longer ${where}`;
  const remedy = `run \`gatehouse install --cluster ${place.cluster}\` to remove its webhook`;
  const decision = decide('skip', { reason, warnings: [`${reason}; ${remedy}`] });
  return { ...decision, policy: place.function, counter: 'StaleWebhookCalls' };
}
