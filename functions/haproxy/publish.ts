import * as z from 'zod/mini';
import type { Files } from '../../shared/dry-run/model/program.ts';
import { describeObjects, findRejected } from '../../shared/dry-run/rejected.ts';
import { runTrial } from '../../shared/dry-run/trial.ts';
import { OUTPUT_LABEL, readStores } from '../../shared/dry-run/watch.ts';
import { defineJob, type JobContext, jsonEqual, Secret } from '../../shared/index.ts';
import { describeViolation } from '../../shared/policy/decision.ts';
import {
  configAccess,
  EXAMPLE,
  listAccess,
  needs,
  objectName,
  type Params,
  sharedParams,
} from './api/params.ts';
import { type Spec, TemplateConfig, templateConfigCrd } from './api/template-config.ts';
import { watchesOf } from './api/watches.ts';
import { loadHaproxy } from './rendering/program.ts';
import { failuresOfTests } from './rendering/validation-tests.ts';

const LARGEST_SECRET = 1_048_576;

export default defineJob({
  description: "Writes HAProxy's rendered and checked configuration to a Secret that it can mount.",
  params: z
    .strictObject({
      ...sharedParams,
      secret: z
        ._default(objectName, 'haproxy-output')
        .check(z.describe("The Secret to write, in the config's namespace.")),
    })
    .check(z.meta({ examples: [EXAMPLE] })),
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

    const files = await validFiles(config.spec, context);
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
  },
});

async function validFiles(spec: Spec, context: JobContext<Params>): Promise<Files> {
  const { watches, mistakes } = watchesOf(spec, context.params);
  if (mistakes.length > 0) throw refusal(mistakes.map(describeViolation));
  const haproxy = await loadHaproxy(spec, context);
  const stores = await readStores(context.cluster, watches);
  const { files, loads, problems } = await runTrial(haproxy, stores, context);
  if (!files || !loads) {
    const guarded = context.params.resources.filter(({ guard }) => guard).map(({ kind }) => kind);
    const rejected = await findRejected(haproxy, stores, context, guarded);
    const remedy = rejected.length > 0 ? describeObjects(rejected) : 'the templates';
    throw refusal([...problems(), `repair ${remedy}`]);
  }
  // The config's own webhook fails open, so its tests may never have run.
  for await (const failure of failuresOfTests(spec, { haproxy, watches, budget: context })) {
    throw refusal([describeViolation(failure)]);
  }
  const size = [...files.values()].reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (size > LARGEST_SECRET) {
    throw refusal([`the output is ${size} bytes, and a Secret holds ${LARGEST_SECRET}`]);
  }
  return files;
}

function refusal(reasons: readonly string[]): Error {
  return new Error(`nothing was published: ${reasons.join('\n')}`);
}
