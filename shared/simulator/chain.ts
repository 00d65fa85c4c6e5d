import { describeError } from '../errors/describe.ts';
import { jsonEqual } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { findExemption } from '../policy/exemptions.ts';
import { runPolicy } from '../policy/run-policy.ts';
import type { AdmissionRequest, UserInfo } from '../review/request.ts';
import type { Hook, Setting } from './hook.ts';
import { matches, selectsByRequester } from './match.ts';
import { type Outcome, outcomeOf, unanswered } from './outcome.ts';

/** A CREATE, which always has its object. */
export type Creation = AdmissionRequest & { readonly object: KubernetesObject };

export interface Admitted {
  /** As the mutators left it. */
  readonly object: KubernetesObject;
  /** One for each policy that the object concerns. */
  readonly outcomes: Outcome[];
}

/** The API server fills in its defaults again after each mutator. */
type Defaulter = (object: KubernetesObject) => KubernetesObject;

/** What an API server does with a CREATE: the mutators, a generated name, then the validators. */
export async function admit(
  hooks: readonly Hook[],
  request: Creation,
  setting: Setting,
  withDefaults?: Defaulter,
): Promise<Admitted> {
  const mutation = await runMutators(hooks, request, setting, withDefaults);
  const object = withGeneratedName(mutation.object);
  const named = { ...request, object, name: object.metadata.name };
  const missed = mutation.outcomes.filter((outcome) => outcome.unanswered);
  const caveats = missed.map((outcome) => `judged without the changes of ${outcome.function}`);
  const validation = (await runValidators(hooks, named, setting)).map((outcome) =>
    caveats.length > 0 && outcome.verdict !== 'skip'
      ? { ...outcome, warnings: [...(outcome.warnings ?? []), ...caveats] }
      : outcome,
  );
  return { object, outcomes: [...mutation.outcomes, ...validation] };
}

/** In order, and then once more for each `IfNeeded` mutator after which the object changed. */
export async function runMutators(
  hooks: readonly Hook[],
  request: Creation,
  setting: Setting,
  withDefaults: Defaulter = (object) => object,
): Promise<Admitted> {
  const mutators = hooks.filter(({ bound }) => bound.policy.type === 'mutator');
  const outcomes = new Map<Hook, Outcome>();
  const lastLeft = new Map<Hook, KubernetesObject>();
  let { object } = request;

  async function invoke(hook: Hook) {
    const called = await call(hook, { ...request, object }, setting);
    if (!called) return;
    const mutated = called.mutated ? withDefaults(called.mutated as KubernetesObject) : object;
    if (!jsonEqual(mutated, object)) object = mutated;
    outcomes.set(hook, combined(outcomes.get(hook), called.outcome));
    lastLeft.set(hook, object);
  }

  for (const hook of mutators) await invoke(hook);
  for (const hook of mutators) {
    const stale = (lastLeft.get(hook) ?? object) !== object;
    if (stale && hook.bound.declaration.reinvocationPolicy === 'IfNeeded') await invoke(hook);
  }
  return { object, outcomes: [...outcomes.values()] };
}

export async function runValidators(
  hooks: readonly Hook[],
  request: Creation,
  setting: Setting,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const hook of hooks.filter(({ bound }) => bound.policy.type === 'validator')) {
    const called = await call(hook, request, setting);
    if (called) outcomes.push(called.outcome);
  }
  return outcomes;
}

async function call(
  hook: Hook,
  request: Creation,
  setting: Setting,
): Promise<{ outcome: Outcome; mutated?: object } | undefined> {
  const { name, bound, mode, withheld } = hook;
  const { connect, log } = setting;
  const match = await matches(hook, request, setting).catch((error: unknown) => ({ error }));
  if (match === false) return undefined;
  const exemption = findExemption(bound.exemptions, request, setting.place.cluster);
  if (exemption) {
    const reason = `exempt: ${exemption.reason}`;
    return { outcome: { function: name, verdict: 'skip', violations: [], reason } };
  }
  if (match !== true) {
    return 'error' in match
      ? { outcome: unanswered(hook, 'outage', describeError(match.error)) }
      : { outcome: unanswered(hook, 'not-run', match.unknown) };
  }
  if (withheld) return { outcome: unanswered(hook, 'not-run', withheld) };

  const requester = watched(request.userInfo);
  // The exemptions have been tried, and trying them again would count as a look at the requester.
  const decision = await runPolicy(
    { ...bound, exemptions: [] },
    { ...request, userInfo: requester.userInfo },
    {
      place: { ...setting.place, function: name },
      mode,
      log,
      connect: connect && ((signal) => connect(hook, signal)),
    },
  );
  const outcome = outcomeOf(hook, decision);
  const hasEffect = decision.violations.length + decision.patch.length > 0;
  if (setting.requesterUnknown && hasEffect && (requester.seen || selectsByRequester(hook))) {
    const reason = 'the verdict depends on who created the object, which is not recorded';
    return { outcome: { ...outcome, verdict: 'skip', changes: undefined, reason } };
  }
  return { outcome, mutated: decision.mutated };
}

function watched(user: UserInfo) {
  const requester = {
    seen: false,
    userInfo: new Proxy(user, {
      get(target, key): unknown {
        requester.seen = true;
        return Reflect.get(target, key);
      },
    }),
  };
  return requester;
}

function combined(first: Outcome | undefined, second: Outcome): Outcome {
  if (!first) return second;
  const changes = [...(first.changes ?? []), ...(second.changes ?? [])];
  const keepsFirst = first.verdict === 'deny' || second.verdict === 'pass';
  return { ...(keepsFirst ? first : second), ...(changes.length > 0 && { changes }) };
}

/** The real suffix is random. A fixed one gives the same report on every run. */
function withGeneratedName(object: KubernetesObject): KubernetesObject {
  const { name, generateName } = object.metadata;
  if (name || !generateName) return object;
  return { ...object, metadata: { ...object.metadata, name: `${generateName.slice(0, 58)}xxxxx` } };
}
