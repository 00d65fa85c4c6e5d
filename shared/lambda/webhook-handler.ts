import { findAccessProblems } from '../cluster/access-check.ts';
import { createClusterClient } from '../cluster/client.ts';
import type { BoundPolicy } from '../policy/bind.ts';
import { runPolicy } from '../policy/run-policy.ts';
import { authorLog } from '../telemetry/log.ts';
import { lambdaHandler } from './adapter.ts';
import { createApp } from './app.ts';
import type { Services } from './services.ts';
import type { FunctionSettings } from './settings.ts';

/** The Lambda handler of one validator or mutator. */
export function webhookHandler(bound: BoundPolicy, settings: FunctionSettings, services: Services) {
  const access = bound.declaration.access ?? [];
  return lambdaHandler(
    createApp({
      ...services,
      settings,
      deadlineMs: bound.deadlineMs,
      judge(request, { place, remainingMs }) {
        const transport = services.transportFor?.(place.cluster);
        return runPolicy(bound, request, {
          place,
          mode: settings.clusters[place.cluster]?.mode,
          deadlineMs: remainingMs,
          log: authorLog(services.write, { uid: request.uid, ...place }),
          connect: transport && ((signal) => createClusterClient(transport, signal, access)),
        });
      },
      async probe(wanted, { place, remainingMs }) {
        const transport = wanted === 'access' ? services.transportFor?.(place.cluster) : undefined;
        const signal = AbortSignal.timeout(Math.ceil(remainingMs));
        return {
          function: place.function,
          mode: settings.clusters[place.cluster]?.mode,
          accessProblems: transport && (await findAccessProblems(transport, access, signal)),
        };
      },
    }),
  );
}
