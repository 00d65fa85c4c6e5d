import { type Budget, sameFiles } from '../../../shared/dry-run/model/program.ts';
import { Store, type Stores } from '../../../shared/dry-run/model/store.ts';
import { presenterFor } from '../../../shared/dry-run/present.ts';
import { runTrial, within } from '../../../shared/dry-run/trial.ts';
import type { Watches } from '../../../shared/dry-run/watch.ts';
import { isRecord, ownValue } from '../../../shared/json/values.ts';
import { apiVersionOf } from '../../../shared/kubernetes/resource.ts';
import type { Violation } from '../../../shared/policy/decision.ts';
import type { Assertion, Spec, ValidationTest } from '../api/template-config.ts';
import { judgeText, RENDERING_ERROR } from './assertions.ts';
import type { Haproxy } from './program.ts';

const SHARED = '_global';

export interface TestSetting {
  readonly haproxy: Haproxy;
  readonly watches: Watches;
  readonly budget: Budget;
}

/** Yields each failure as it is found, so that one stands even if a later test runs out of time. */
export async function* failuresOfTests(
  spec: Spec,
  setting: TestSetting,
): AsyncGenerator<Violation> {
  const { [SHARED]: shared = {}, ...tests } = spec.validationTests ?? {};
  yield* unknownStores(SHARED, shared, setting.watches);
  for (const [name, test] of Object.entries(tests)) {
    yield* unknownStores(name, test, setting.watches);
    const haproxy = setting.haproxy.inTest([shared, test]);
    const stores = storesOf([shared, test], setting.watches);
    yield* failuresOfTest(`spec.validationTests.${name}`, test, stores, { ...setting, haproxy });
  }
}

/** What stands in for a cluster where there is none: the fixtures that every test shares. */
export function sharedFixtures(spec: Spec, { haproxy, watches }: TestSetting) {
  const shared = [spec.validationTests?.[SHARED] ?? {}];
  return { program: haproxy.inTest(shared), stores: storesOf(shared, watches) };
}

async function* failuresOfTest(
  field: string,
  { assertions = [] }: ValidationTest,
  stores: Stores,
  { haproxy, budget }: TestSetting,
): AsyncGenerator<Violation> {
  if (assertions.length === 0) yield { field, message: 'has no assertions; add one' };
  const render = () => within(budget, () => haproxy.render(stores));
  const rendering = await render();
  const { show } = presenterFor(stores, rendering);
  if (
    rendering.failure !== undefined &&
    !assertions.some(({ target }) => target === RENDERING_ERROR)
  ) {
    yield { field, message: `phase render: ${show(rendering.failure)}` };
    return;
  }
  const resources = Object.entries(stores).map(([name, { objects }]) => [name, objects]);
  const variables = { ...haproxy.variables, resources: Object.fromEntries(resources) };

  async function judge(assertion: Assertion): Promise<string | undefined> {
    const { type } = assertion;
    if (type === 'haproxy_valid') {
      const trial = await runTrial({ ...haproxy, render: () => rendering }, stores, budget);
      return trial.problems().join('\n');
    }
    if (type === 'deterministic') {
      const same = sameFiles(rendering.files, (await render()).files);
      return same ? undefined : 'two renderings differ; remove what depends on time or chance';
    }
    const reason = await within(budget, () => judgeText(type, assertion, { rendering, variables }));
    return reason && show(reason);
  }

  for (const [at, assertion] of assertions.entries()) {
    const reason = await judge(assertion);
    const message = [assertion.description, reason].filter(Boolean).join(': ');
    if (reason) yield { field: `${field}.assertions[${at}]`, message };
  }
}

function unknownStores(name: string, { fixtures = {} }: ValidationTest, watches: Watches) {
  return Object.keys(fixtures)
    .filter((store) => !Object.hasOwn(watches, store))
    .map((store) => ({
      field: `spec.validationTests.${name}.fixtures.${store}`,
      message: `is not a store; use one of ${Object.keys(watches).join(', ')}`,
    }));
}

/** A test's own fixture replaces a shared one of the same namespace and name. */
function storesOf(tests: readonly ValidationTest[], watches: Watches): Stores {
  const stores = Object.entries(watches).map(([name, { resource, indexBy }]) => {
    const objects = tests
      .flatMap(({ fixtures }) => ownValue(fixtures, name) ?? [])
      .map((fixture, at) => {
        const metadata = isRecord(fixture.metadata) ? fixture.metadata : {};
        const object = {
          ...fixture,
          apiVersion: apiVersionOf(resource),
          kind: resource.kind,
          metadata,
        };
        return [`${metadata.namespace}/${metadata.name ?? at}`, object] as const;
      });
    return [name, new Store([...new Map(objects).values()], indexBy)];
  });
  return Object.fromEntries(stores);
}
