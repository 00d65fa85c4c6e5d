import { jsonEqual } from '../../../shared/index.ts';
import {
  CONFIG_NAME,
  type Config,
  fullName,
  HNCConfiguration,
  type ResourceStatus,
  typeOf,
} from '../api/kinds.ts';
import {
  isAlwaysPropagated,
  isSameResource,
  kindsOf,
  type Rule,
  resourceIn,
  ruleFor,
} from '../api/propagated-kinds.ts';
import type { Forest } from '../forest/forest.ts';
import { type ConfigFault, findConfigFaults } from '../propagation/config-faults.ts';
import type { Extent } from './extent.ts';
import { conditionsFor, type Problem } from './marks.ts';
import { writeCopies } from './objects.ts';
import type { Pass } from './pass.ts';
import { type Plan, planCopies } from './plan.ts';

/** Brings the copies of every kind up to date, and reports on that in the HNCConfiguration. */
export async function propagate(
  pass: Pass,
  extent: Extent,
  beforeCopying: () => Promise<void>,
): Promise<void> {
  const config = await readOrCreateConfig(pass);
  const kinds = kindsOf(pass.params);
  const entries = config?.spec?.resources ?? [];
  // One API group that is down must not hold up RBAC. Its own list fails in turn.
  const faults = await findConfigFaults(pass.cluster, kinds, entries).catch((error: unknown) => {
    pass.fail('check the HNCConfiguration', error);
    return undefined;
  });
  const usable = entries.filter((_, index) => !faults?.some((fault) => fault.index === index));
  const rules = kinds
    .filter(
      (kind) =>
        isAlwaysPropagated(kind) || usable.some((one) => isSameResource(resourceIn(one), kind)),
    )
    .map((kind) => ruleFor(kind, config));

  const active = rules.filter(({ mode }) => mode !== 'Ignore');
  const plans: Plan[] = [];
  let complete = true;
  const orFail =
    ({ kind }: Rule) =>
    (error: unknown) => {
      complete = false;
      pass.fail(`list ${fullName(kind)}`, error);
    };
  // Removals go first, and RBAC's before any other kind is read: if time runs out, access that
  // should have ended has ended. One kind at a time, so that one page is in memory.
  for (const rule of active) {
    const selection = extent.selectionOf(rule.kind);
    const plan = selection && (await planCopies(pass, selection, rule).catch(orFail(rule)));
    if (!plan) continue;
    plans.push(plan);
    await pass.each(plan.stale, (object) => pass.delete(rule.kind, object));
  }
  await beforeCopying();
  for (const plan of plans) await writeCopies(pass, plan).catch(orFail(plan.rule));
  // The status counts the whole cluster.
  if (!config || !faults || !complete || extent.focus) return;

  const problems = [...faults.map(problemOf), ...haltedNamespaces(extent.forest)];
  const status: Config['status'] = {
    resources: rules.map((rule) => statusOf(rule, plans)),
    conditions: conditionsFor(problems, config.status?.conditions),
  };
  if (!jsonEqual(config.status, status)) await pass.update(HNCConfiguration, { ...config, status });
}

async function readOrCreateConfig(pass: Pass): Promise<Config | undefined> {
  const metadata = { name: CONFIG_NAME };
  const stored = await pass.cluster.get(HNCConfiguration, metadata);
  return (
    stored ?? pass.create(HNCConfiguration, { ...typeOf(HNCConfiguration), metadata, spec: {} })
  );
}

function problemOf({ reason, message }: ConfigFault): Problem {
  return { type: 'BadConfiguration', reason, message };
}

function haltedNamespaces(forest: Forest): Problem[] {
  const names = forest.nodes.map(({ name }) => name).filter((name) => forest.haltOf(name));
  if (names.length === 0) return [];
  const message = `${names.length} halted, with their descendants: ${names.sort().slice(0, 10).join(', ')}`;
  return [{ type: 'NamespaceCondition', reason: 'ActivitiesHalted', message }];
}

function statusOf(rule: Rule, plans: readonly Plan[]): ResourceStatus {
  const { group, version, plural: resource } = rule.kind;
  const { numSourceObjects, numPropagatedObjects } = plans.find((one) => one.rule === rule) ?? {};
  return { group, version, resource, mode: rule.mode, numSourceObjects, numPropagatedObjects };
}
