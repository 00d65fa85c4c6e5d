// V8 compiles a function when it first runs. Lambda gives its init phase more CPU than a call, and
// nobody waits for that of a provisioned instance, so a sample review takes that road at load.
import { Pod } from '../kubernetes/resources.ts';
import { bindPolicy } from '../policy/bind.ts';
import { defineMutator } from '../policy/define.ts';
import { reviewFor } from '../review/request-for.ts';
import type { Services } from './services.ts';
import type { webhookHandler } from './webhook-handler.ts';

const NAME = 'sample';
const TOKEN = 'known-only-to-the-sample';

/** With a handler, a policy and a token of its own. No user's code runs, and nothing is logged. */
export async function judgeSample(
  makeHandler: typeof webhookHandler,
  { watchdog }: Services,
): Promise<void> {
  const policy = defineMutator({
    on: [Pod],
    bounded: !watchdog,
    mutate({ object }) {
      object.metadata.labels = { NAME };
    },
  });
  const handler = makeHandler(
    {
      policies: [
        { name: NAME, bound: bindPolicy(policy), filter: {}, modes: { [NAME]: 'enforce' } },
      ],
    },
    { deployment: NAME, function: NAME, clusters: { [NAME]: { auth: { type: 'path' } } } },
    {
      watchdog,
      readSecret: async () => JSON.stringify({ token: TOKEN }),
      // Node opens the stream when it is first used.
      write: () => process.stdout.write(''),
    },
  );
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: NAME } };
  await handler({
    rawPath: `/${NAME}/${NAME}/${TOKEN}`,
    headers: { 'content-type': 'application/json' },
    requestContext: { http: { method: 'POST' } },
    body: JSON.stringify(reviewFor(pod)),
  });
}
