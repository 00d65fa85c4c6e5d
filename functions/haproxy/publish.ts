import * as z from 'zod/mini';
import { OUTPUT_LABEL } from '../../shared/dry-run/watch.ts';
import {
  defineJob,
  type JobContext,
  jsonEqual,
  type ObjectOf,
  Secret,
} from '../../shared/index.ts';
import {
  configAccess,
  EXAMPLE,
  listAccess,
  needs,
  objectName,
  sharedParams,
  webFor,
} from './api/params.ts';
import { type Spec, TemplateConfig, templateConfigCrd } from './api/template-config.ts';
import { packCopies, readCopies } from './publishing/copies.ts';
import { LARGEST_SECRET, Refusal, sizeOf, validOutput } from './publishing/output.ts';
import { markIgnored, type Standing, setStatus, statusAccess } from './publishing/status.ts';
import { wakeRules } from './publishing/wakes.ts';

const params = z
  .strictObject({
    ...sharedParams,
    secret: z
      ._default(objectName, 'haproxy-output')
      .check(z.describe("The Secret to write, in the config's namespace.")),
    leaveOutRejected: z
      ._default(z.boolean(), false)
      .check(
        z.describe(
          'Publish without the objects that break the output. Otherwise the last good output stays.',
        ),
      ),
  })
  .check(z.meta({ examples: [EXAMPLE] }));

type Context = JobContext<z.output<typeof params>>;
type Published = ObjectOf<typeof Secret> | undefined;

const SEE_LOG = "the job's log says why";

export default defineJob({
  description: "Writes HAProxy's rendered and checked configuration to a Secret that it can mount.",
  params,
  everyMinutes: 1,
  wakeOn: wakeRules,
  access: (given) => [
    configAccess(given),
    ...listAccess(given),
    ...statusAccess(given),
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
    const config = await cluster.get(TemplateConfig, { namespace, name });
    if (!config) {
      await markIgnored(context);
      return log('there is no HAProxyTemplateConfig', { config: `${namespace}/${name}` });
    }
    const { failure, ...standing } = await publish(config.spec, current, context).catch(
      standingAfter,
    );
    await setStatus(config, standing, context);
    await markIgnored(context);
    if (failure) throw failure;
  },
});

/** With `failure`, the pass counts as failed, whatever it published. */
type Outcome = Standing & { readonly failure?: unknown };

function standingAfter(failure: unknown): Outcome {
  return failure instanceof Refusal
    ? { reason: 'Refused', message: `${failure.remedy}; ${SEE_LOG}`, failure }
    : { reason: 'Failed', message: `the last pass did not finish; ${SEE_LOG}`, failure };
}

async function publish(spec: Spec, current: Published, context: Context): Promise<Outcome> {
  const secret = `the Secret ${context.params.namespace}/${context.params.secret}`;
  if (current && current.metadata.labels?.[OUTPUT_LABEL] !== 'haproxy') {
    throw new Refusal([], `${secret} is not this job's; set params.secret to another name`);
  }
  const web = webFor(context.params, readCopies(current?.data));
  const { files, leftOut } = await validOutput(spec, web, context);
  const encoded = [...files].map(([file, text]) => [file, Buffer.from(text).toString('base64')]);
  const copies = packCopies(web.texts(), LARGEST_SECRET - sizeOf(files));
  await write({ ...Object.fromEntries(encoded), ...copies }, current, context);

  if (leftOut) {
    const { reasons, remedy } = leftOut;
    const failure = new Error(`the rest was published: ${[...reasons, remedy].join('\n')}`);
    return { reason: 'ObjectsLeftOut', message: `${remedy}; ${SEE_LOG}`, failure };
  }
  if (web.outages.size > 0) {
    const message = `published with text that was fetched earlier: ${[...web.outages].sort().join('; ')}`;
    return { reason: 'HostUnreachable', message, failure: new Error(message) };
  }
  return { reason: 'Published', message: `${secret} is up to date` };
}

async function write(data: Record<string, string>, current: Published, context: Context) {
  const { cluster, log } = context;
  const { namespace, secret } = context.params;
  if (jsonEqual(data, current?.data)) return log('the output is up to date');
  if (current) await cluster.update(Secret, { ...current, data });
  else {
    const metadata = { namespace, name: secret, labels: { [OUTPUT_LABEL]: 'haproxy' } };
    await cluster.create(Secret, { apiVersion: 'v1', kind: 'Secret', metadata, data });
  }
  log('published', { secret: `${namespace}/${secret}`, files: Object.keys(data).length });
}
