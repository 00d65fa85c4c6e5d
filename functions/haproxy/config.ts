import type { Budget } from '../../shared/dry-run/model/program.ts';
import { runTrial } from '../../shared/dry-run/trial.ts';
import { readStores } from '../../shared/dry-run/watch.ts';
import { isUnavailable } from '../../shared/errors/unavailable.ts';
import {
  defineValidator,
  jsonEqual,
  type ObjectOf,
  type ValidateContext,
} from '../../shared/index.ts';
import { listAccess, needs, params } from './api/params.ts';
import { TemplateConfig } from './api/template-config.ts';
import { watchesOf } from './api/watches.ts';
import { loadHaproxy } from './rendering/program.ts';
import { failuresOfTests, type TestSetting } from './rendering/validation-tests.ts';

type Context = ValidateContext<ObjectOf<typeof TemplateConfig>, unknown>;

/** Kept back to answer in. At the policy's own deadline, `Ignore` would discard a denial. */
const RESERVE_MS = 400;

const TOO_SLOW =
  'rendering and checking did not finish in time; simplify the templates, or raise timeoutSeconds';

export default defineValidator({
  description:
    'Refuses an HAProxyTemplateConfig that does not compile, load or pass its own tests.',
  params,
  on: [TemplateConfig],
  // Templates read Secrets, so a config that anybody else could create is never rendered.
  matchConditions: ({ namespace, name }) => [
    {
      name: 'gatehouse.dev/haproxy-config',
      expression: `request.namespace == '${namespace}' && object.metadata.name == '${name}'`,
    },
  ],
  includeExemptNamespaces: true,
  failurePolicy: 'Ignore',
  timeoutSeconds: 5,
  deadlineShare: 0.8,
  access: listAccess,
  ...needs,
  ignoresFinalizers: true,
  namesObjectInWarnings: true,
  async validate(context) {
    const { object, oldObject, namespace, name, cluster, deny } = context;
    if (namespace !== context.params.namespace || name !== context.params.name) {
      return context.skip('it is not the config that the params name');
    }
    const { spec } = object;
    if (jsonEqual(spec, oldObject?.spec)) return;

    const { watches, mistakes } = watchesOf(spec, context.params);
    const haproxy = await loadHaproxy(spec, context);
    for (const { field, message } of mistakes) deny(field, message);
    for (const mistake of haproxy.mistakes) deny('', `phase compile: ${mistake}`);
    if (mistakes.length + haproxy.mistakes.length > 0) return;

    const stores = await readStores(cluster, watches);
    const budget = withReserve(context);
    try {
      const trial = await runTrial(haproxy, stores, budget);
      for (const problem of trial.problems()) deny('', problem);
    } catch (error) {
      if (!isTimeout(error)) throw error;
      // Stored, such a config would hold up every change that it guards.
      return deny('', TOO_SLOW, { code: 503 });
    }
    await runTests(context, { haproxy, watches, budget });
  },
});

async function runTests({ object, deny, warn }: Context, setting: TestSetting): Promise<void> {
  try {
    for await (const { field, message } of failuresOfTests(object.spec, setting)) {
      deny(field, message);
    }
  } catch (error) {
    if (!isTimeout(error) && !isUnavailable(error)) throw error;
    const cause = isUnavailable(error) ? error.message : 'the deadline has passed';
    warn(`spec.validationTests: not all were run, because ${cause}`);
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
