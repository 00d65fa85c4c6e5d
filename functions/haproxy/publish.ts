import * as z from 'zod/mini';
import type { Files, Problem, Program } from '../../shared/dry-run/model/program.ts';
import type { Stores } from '../../shared/dry-run/model/store.ts';
import { describeObjects, findRejected, without } from '../../shared/dry-run/rejected.ts';
import { runTrial } from '../../shared/dry-run/trial.ts';
import { OUTPUT_LABEL, readStores } from '../../shared/dry-run/watch.ts';
import {
  defineJob,
  type JobContext,
  jsonEqual,
  type ObjectOf,
  Secret,
} from '../../shared/index.ts';
import { describeViolation } from '../../shared/policy/decision.ts';
import {
  configAccess,
  EXAMPLE,
  listAccess,
  needs,
  objectName,
  sharedParams,
} from './api/params.ts';
import { type Spec, TemplateConfig, templateConfigCrd } from './api/template-config.ts';
import { watchesOf } from './api/watches.ts';
import { loadHaproxy } from './rendering/program.ts';
import { failuresOfTests } from './rendering/validation-tests.ts';

const LARGEST_SECRET = 1_048_576;

const params = z
  .strictObject({
    ...sharedParams,
    secret: z
      ._default(objectName, 'haproxy-output')
      .check(z.describe("The Secret to write, in the config's namespace.")),
    leaveOutRejected: z
      ._default(z.boolean(), false)
      .check(
        z.describe('Publish without the objects that break the output, rather than keep the last.'),
      ),
  })
  .check(z.meta({ examples: [EXAMPLE] }));

type Context = JobContext<z.output<typeof params>>;

export default defineJob({
  description: "Writes HAProxy's rendered and checked configuration to a Secret that it can mount.",
  params,
  everyMinutes: 1,
  access: (given) => [
    configAccess(given),
    ...listAccess(given),
    {
      resource: Secret,
      verbs: ['get', 'update'],
      namespace: given.namespace,
      names: [given.secret],
    },
    { resource: Secret, verbs: ['create'], namespace: given.namespace },
  ],
  ...needs,
  // Its Role cannot be installed without the namespace.
  prerequisites: ({ namespace }) => [
    templateConfigCrd(),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
  ],
  async run(context) {
    const { cluster, log } = context;
    const { namespace, name, secret } = context.params;
    // Read first: its resourceVersion then keeps a slow pass from overwriting a later one's output.
    const current = await cluster.get(Secret, { namespace, name: secret });
    if (current && current.metadata.labels?.[OUTPUT_LABEL] !== 'haproxy') {
      throw refusal([
        `the Secret ${namespace}/${secret} is not this job's; set params.secret to another name`,
      ]);
    }
    const config = await cluster.get(TemplateConfig, { namespace, name });
    if (!config)
      return log('there is no HAProxyTemplateConfig', { config: `${namespace}/${name}` });

    const { files, leftOut } = await validFiles(config.spec, context);
    await publish(files, current, context);
    if (leftOut) throw new Error(`the rest was published: ${leftOut.join('\n')}`);
  },
});

async function publish(
  files: Files,
  current: ObjectOf<typeof Secret> | undefined,
  context: Context,
) {
  const { cluster, log } = context;
  const { namespace, secret } = context.params;
  const data = Object.fromEntries(
    [...files].map(([file, text]) => [file, Buffer.from(text).toString('base64')]),
  );
  if (jsonEqual(data, current?.data)) return log('the output is up to date');
  if (current) await cluster.update(Secret, { ...current, data });
  else {
    const metadata = { namespace, name: secret, labels: { [OUTPUT_LABEL]: 'haproxy' } };
    await cluster.create(Secret, { apiVersion: 'v1', kind: 'Secret', metadata, data });
  }
  log('published', { secret: `${namespace}/${secret}`, files: files.size });
}

async function validFiles(spec: Spec, context: Context) {
  const { watches, mistakes } = watchesOf(spec, context.params);
  if (mistakes.length > 0) throw refusal(mistakes.map(describeViolation));
  const haproxy = await loadHaproxy(spec, context);
  const program: Program = {
    ...haproxy,
    inspect: (files) => problemsOfSize(files) ?? haproxy.inspect?.(files) ?? [],
  };
  const output = await render(program, await readStores(context.cluster, watches), context);
  // The config's own webhook fails open, so its tests may never have run.
  for await (const failure of failuresOfTests(spec, { haproxy, watches, budget: context })) {
    throw refusal([describeViolation(failure)]);
  }
  return output;
}

/** `leftOut` says which objects the files were made without, and why. */
async function render(
  program: Program,
  stores: Stores,
  context: Context,
): Promise<{ files: Files; leftOut?: string[] }> {
  const { resources, leaveOutRejected } = context.params;
  const { files, loads, problems } = await runTrial(program, stores, context);
  if (files && loads) return { files };
  const guarded = resources.filter(({ guard }) => guard).map(({ kind }) => kind);
  const rejected = await findRejected(program, stores, context, guarded);
  const remedy = rejected.length > 0 ? describeObjects(rejected) : 'the templates';
  const reasons = [...problems(), `repair ${remedy}`];
  if (!leaveOutRejected || rejected.length === 0) throw refusal(reasons);
  const rest = await runTrial(program, without(stores, rejected), context);
  if (!rest.files || !rest.loads) throw refusal(reasons);
  return { files: rest.files, leftOut: reasons };
}

/** As a phase of the trial, so that the search for rejected objects finds one that is too large. */
function problemsOfSize(files: Files): Problem[] | undefined {
  const size = [...files.values()].reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  const message = `the output is ${size} bytes, and a Secret holds ${LARGEST_SECRET}`;
  return size > LARGEST_SECRET ? [{ phase: 'size', message }] : undefined;
}

function refusal(reasons: readonly string[]): Error {
  return new Error(`nothing was published: ${reasons.join('\n')}`);
}
