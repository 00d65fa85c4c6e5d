import { findAccessProblems } from '../cluster/access-check.ts';
import { createClusterClient } from '../cluster/client.ts';
import { sharedWithin } from '../cluster/shared-reads.ts';
import { runWithForecast } from '../pods/forecast.ts';
import { sharedTimeoutSeconds } from '../policy/bind.ts';
import { type ClusterPolicy, inCluster } from '../policy/deployed.ts';
import { after, type Eventual } from '../policy/eventual.ts';
import { isExpectedKind } from '../policy/scope.ts';
import { functionLimitMs } from '../policy/time-limits.ts';
import type { AdmissionRequest } from '../review/request.ts';
import { isCountedByKind } from '../telemetry/by-kind.ts';
import { authorLog } from '../telemetry/log.ts';
import type { PolicyDecision } from './answer.ts';
import { type AppHandler, appHandler, type Call } from './app.ts';
import { signatureOf } from './bundle.ts';
import { allowStale } from './fallback-handler.ts';
import { CODE_MARK, nameInPath } from './paths.ts';
import type { Services } from './services.ts';
import type { FunctionSettings, HeldCode } from './settings.ts';
import { judgeSample } from './warm-up.ts';

type Signed = { -readonly [Key in keyof PolicyDecision]?: PolicyDecision[Key] };

/** The Lambda handler of validators or mutators. Each has its own path, and a bundle one more. */
export function webhookHandler(
  held: HeldCode,
  settings: FunctionSettings,
  services: Services,
): AppHandler {
  const { transportFor, watchdog, write, meetsConditions, judgeTogether } = services;
  const byName = new Map(held.policies.map((policy) => [nameInPath(policy.name), policy]));
  const sharedTimeout = sharedTimeoutSeconds(held.policies.map(({ bound }) => bound));

  const byCluster = new Map<string, Map<string, ClusterPolicy>>();
  const signatures = new Map<ClusterPolicy, ReturnType<typeof signatureOf>>();

  /** Those of the policies that a call is for which this function holds. */
  function policiesOf({ calledFunction, policies, place }: Call): ClusterPolicy[] {
    const all = policiesIn(place.cluster);
    const listed = policies.length > 0 ? policies : [...all.keys()];
    const names = all.has(calledFunction) ? [calledFunction] : listed;
    return names.map((name) => all.get(name)).filter((one) => one !== undefined);
  }

  function policiesIn(cluster: string): Map<string, ClusterPolicy> {
    const all =
      byCluster.get(cluster) ??
      new Map([...byName].map(([name, one]) => [name, inCluster(one, cluster)]));
    byCluster.set(cluster, all);
    return all;
  }

  function run(
    policy: ClusterPolicy,
    request: AdmissionRequest,
    call: Call,
    sharedUntil?: number,
  ): Eventual<PolicyDecision> {
    const { bound, mode, filter } = policy;
    const started = performance.now();
    const signature = signatures.get(policy) ?? signatureOf(policy);
    signatures.set(policy, signature);
    const { deployment, cluster } = call.place;
    const place = { deployment, function: signature.policy, cluster };
    const { access, origin, namesObjectInWarnings } = bound.declaration;
    const own = access && transportFor?.(place.cluster);
    // Many of a folder's policies read the same Namespace.
    const transport = own && origin ? sharedWithin(call, own) : own;
    const running = runWithForecast(bound, request, {
      place,
      mode,
      filter,
      meetsConditions,
      deadlineMs: call.endsAt - started,
      ignoresRequester: true,
      sharedUntil,
      watchdog,
      log: (...line) => authorLog(write, { uid: request.uid, ...place })(...line),
      connect: transport && ((signal) => createClusterClient(transport, signal, access)),
    });
    return after(running, (decision) => {
      // Member by member, since a folder has this done many times in a call, and a spread is slow.
      const signed: Signed = decision;
      signed.policy = signature.policy;
      signed.mode = mode;
      signed.label = signature.label;
      signed.namesObjectInWarnings = namesObjectInWarnings;
      signed.byKind = isCountedByKind(bound, request);
      if (!byName.has(call.calledFunction)) signed.durationMs = performance.now() - started;
      return signed as PolicyDecision;
    });
  }

  return appHandler({
    ...services,
    settings,
    warmUp: () => judgeSample(webhookHandler, services),
    limitMs: (name) =>
      name === settings.function && settings.bundle
        ? functionLimitMs(sharedTimeout)
        : byName.get(name)?.bound.deadlineMs,
    async judge(request, call) {
      const policies = policiesOf(call);
      const [own] = byName.has(call.calledFunction) ? policies : [];
      if (own) {
        const decision = await run(own, request, call);
        // Its webhook sends what the policy is no longer about, which only `install` can mend.
        const isStale = decision.verdict === 'skip' && !isExpectedKind(own.bound, request);
        if (isStale) Object.assign(decision, { counter: 'StaleWebhookCalls' } as const);
        return { decisions: [decision], patch: decision.patch };
      }
      if (!judgeTogether) throw new Error(`${settings.function} was not built as a bundle`);
      const sharedUntil = policies.length > 1 ? call.endsAt : undefined;
      const { decisions, patch } = await judgeTogether(policies, request, (policy, copy) =>
        run(policy, copy, call, sharedUntil),
      );
      const gone = call.policies
        .filter((name) => !byName.has(name))
        .map((name) => (name.startsWith(CODE_MARK) ? CODE_MARK : name));
      const stale = [...new Set(gone)].map((name) =>
        allowStale(name, `in ${settings.function}`, call),
      );
      return { decisions: [...decisions, ...stale], patch, namesPolicies: true };
    },
    async probe(wanted, call) {
      const policies = policiesOf(call);
      const active = policies.filter(({ mode }) => mode !== 'off');
      const access = active.flatMap(({ bound }) => bound.declaration.access ?? []);
      const reads = wanted === 'access' && access.length > 0;
      const transport = reads ? transportFor?.(call.place.cluster) : undefined;
      const signal = AbortSignal.timeout(Math.max(0, Math.ceil(call.endsAt - performance.now())));
      return {
        function: call.calledFunction,
        mode: policies.length === 1 ? policies[0]?.mode : undefined,
        accessProblems: transport && (await findAccessProblems(transport, access, signal)),
      };
    },
  });
}
