import { webhookHandler } from '../../../shared/lambda/webhook-handler.ts';
import { bindPolicy } from '../../../shared/policy/bind.ts';
import { startWatchdog } from '../../../shared/policy/watchdog.ts';
import { TOKEN } from '../../harness/handler.ts';
import { median } from '../statistics.ts';
import labelling from './policies/mutate.ts';
import { checkAnswer } from './reviews.ts';

const PAIRS = 200;
const watchdog = startWatchdog();

/** The whole handler, from event to result, over one `JSON.parse` of the same review. */
export async function mutationOverParse(review) {
  const bound = bindPolicy(labelling);
  const handler = webhookHandler(
    { policies: [{ name: 'labels', bound, filter: {}, modes: { prod: 'enforce' } }] },
    {
      deployment: 'bench',
      function: 'labels',
      clusters: { prod: { auth: { type: 'path' } } },
    },
    { readSecret: async () => JSON.stringify({ token: TOKEN }), write: JSON.stringify, watchdog },
  );
  // Through a buffer, so that the text is flat, as it is when it comes off a socket.
  const body = Buffer.from(JSON.stringify(review)).toString();
  const event = {
    rawPath: `/labels/prod/${TOKEN}`,
    headers: { 'content-type': 'application/json' },
    requestContext: { domainName: 'localhost', http: { method: 'POST' } },
    body,
  };
  const [parses, mutations] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    const started = performance.now();
    JSON.parse(body);
    const parsed = performance.now();
    const result = await handler(event);
    mutations.push(performance.now() - parsed);
    parses.push(parsed - started);
    checkAnswer(result.body, { task: 'mutate', uid: review.request.uid, allowed: true });
  }
  return median(mutations) / median(parses);
}
