import { isDnsLabel } from '../kubernetes/names.ts';
import { decide } from '../policy/decision.ts';
import { lambdaHandler } from './adapter.ts';
import { createApp } from './app.ts';
import type { Services } from './services.ts';
import { FALLBACK_TIMEOUT_SECONDS, type FunctionSettings } from './settings.ts';

/** Takes what no route matches, so that a webhook that outlives its function blocks nothing. */
export function fallbackHandler(settings: FunctionSettings, services: Services) {
  return lambdaHandler(
    createApp({
      ...services,
      settings,
      deadlineMs: FALLBACK_TIMEOUT_SECONDS * 500,
      counter: 'StaleWebhookCalls',
      async judge(_request, { place, calledFunction }) {
        const name = isDnsLabel(calledFunction) ? calledFunction : 'this function';
        const reason = `${name} is no longer deployed`;
        const remedy = `run \`gatehouse install --cluster ${place.cluster}\` to remove its webhook`;
        return decide('skip', { reason, warnings: [`${reason}; ${remedy}`] });
      },
      probe: async () => ({ function: settings.function }),
    }),
  );
}
