import type { Web } from '../../../shared/dry-run/http/web.ts';
import type { Budget, Program } from '../../../shared/dry-run/model/program.ts';
import type { Stores } from '../../../shared/dry-run/model/store.ts';
import { Unreachable } from '../../../shared/dry-run/model/unreachable.ts';
import { describeObjects, findRejected, without } from '../../../shared/dry-run/rejected.ts';
import { runTrial, type Trial } from '../../../shared/dry-run/trial.ts';
import { readStores } from '../../../shared/dry-run/watch.ts';
import { isUnavailable } from '../../../shared/errors/unavailable.ts';
import type { ObjectOf, ValidateContext } from '../../../shared/index.ts';
import { isOffline } from '../../../shared/simulator/absent-cluster.ts';
import { type Params, webFor } from '../api/params.ts';
import type { Spec, TemplateConfig } from '../api/template-config.ts';
import { watchesOf } from '../api/watches.ts';
import { doubtsAboutFields } from '../fields/doubts.ts';
import { loadHaproxy } from './program.ts';
import { failuresOfTests, sharedFixtures, type TestSetting } from './validation-tests.ts';

type Context = ValidateContext<ObjectOf<typeof TemplateConfig>, Params>;
type Setting = TestSetting & { readonly web: Web };

/** Kept back to answer in. At the policy's own deadline, `Ignore` would discard a denial. */
const RESERVE_MS = 400;

const TOO_SLOW =
  'rendering and checking did not finish in time; simplify the templates, or raise timeoutSeconds';

/** Compiles a proposed config, tries it on the cluster's objects, and runs its tests. */
export async function judgeConfig(spec: Spec, context: Context): Promise<void> {
  const { cluster, deny, warn } = context;
  const { watches, mistakes } = watchesOf(spec, context.params);
  const web = webFor(context.params);
  const haproxy = await loadHaproxy(spec, context, { ...context.params, web });
  for (const { field, message } of mistakes) deny(field, message);
  for (const mistake of haproxy.mistakes) deny('', `phase compile: ${mistake}`);
  if (mistakes.length + haproxy.mistakes.length > 0) return;

  const doubts = await doubtsAboutFields(haproxy.templates, watches, context);
  for (const doubt of doubts) warn(doubt);
  const stores = isOffline(cluster) ? undefined : await readStores(cluster, watches);
  const setting = { haproxy, watches, web, budget: withReserve(context) };
  try {
    const trial = await (stores
      ? onCluster(stores, setting, context)
      : onFixtures(spec, setting, context));
    if (trial.outage) throw new Unreachable(trial.outage);
    for (const problem of trial.problems()) deny('', problem);
    if (trial.blamed.length > 0)
      deny('', `this config would not serve ${describeObjects(trial.blamed)}; repair that first`);
    for (const warning of trial.warnings()) warn(warning);
    await runTests(spec, setting, context);
  } catch (error) {
    denyUnanswered(error, context);
  }
}

/**
 * A webhook that gave no answer would have the config stored, and it would then hold up every change
 * that it guards. A report can say that there was none.
 */
function denyUnanswered(error: unknown, { cluster, deny }: Context): void {
  const isUnreachable = error instanceof Unreachable;
  const isForReport = isOffline(cluster) || (isUnreachable && cluster.once);
  if (isForReport || !(isUnreachable || isTimeout(error))) throw error;
  deny('', isUnreachable ? error.message : TOO_SLOW, { code: 503 });
}

/** An object that is not served as it is, such as one whose URL fails, must not block a new config. */
async function onCluster(
  stores: Stores,
  { haproxy, budget, web }: Setting,
  context: Context,
): Promise<Trial> {
  const trial = await runTrial(haproxy, stores, budget);
  const suspects = [...new Set([...trial.blamed, ...trial.fetchedFor])];
  if (trial.loads || suspects.length === 0 || !context.oldObject) return trial;
  const before = await loadHaproxy(context.oldObject.spec, budget, { ...context.params, web });
  const unserved = new Set(await unservedBy(before, stores, budget));
  const still = suspects.filter((object) => unserved.has(object));
  if (still.length === 0) return trial;
  context.warn(`${describeObjects(still)} cannot be served, as before; this check left that out`);
  return runTrial(haproxy, without(stores, still), budget);
}

async function unservedBy(program: Program, stores: Stores, budget: Budget) {
  try {
    const trial = await runTrial(program, stores, budget);
    if (trial.loads) return [];
    const rejected = await findRejected(program, stores, budget, { trial, suspectKinds: [] });
    return [...trial.blamed, ...rejected];
  } catch (error) {
    // The new config may well be the one that does without that host.
    if (error instanceof Unreachable) return [];
    throw error;
  }
}

function onFixtures(spec: Spec, setting: TestSetting, { params, warn }: Context): Promise<Trial> {
  for (const { name } of params.validators) {
    warn(`the validator ${name} is not asked without a cluster; pass --kubeconfig`);
  }
  const { program, stores } = sharedFixtures(spec, setting);
  return runTrial(program, stores, setting.budget);
}

async function runTests(spec: Spec, setting: TestSetting, context: Context): Promise<void> {
  try {
    for await (const { field, message } of failuresOfTests(spec, setting)) {
      context.deny(field, message);
    }
  } catch (error) {
    // Offline, a warning would end in the exit code of a pass.
    if (isOffline(context.cluster) || !(isTimeout(error) || isUnavailable(error))) throw error;
    const cause = isUnavailable(error) ? error.message : 'the deadline has passed';
    context.warn(`spec.validationTests: not all were run, because ${cause}`);
  }
}

function withReserve(budget: Budget): Budget {
  const remainingMs = () => Math.max(0, budget.remainingMs() - RESERVE_MS);
  return { remainingMs, signal: AbortSignal.timeout(Math.ceil(remainingMs())) };
}

/** From a rendering that was interrupted, or from the signal. */
function isTimeout(error: unknown): boolean {
  return (error as Error).name === 'TimeoutError';
}
