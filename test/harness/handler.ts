import { stringifyJson } from '../../shared/json/codec.ts';
import { webhookHandler } from '../../shared/lambda/webhook-handler.ts';
import { bindPolicy } from '../../shared/policy/bind.ts';

export const TOKEN = 'the-token-of-cluster-prod';

/** A policy's Lambda handler in this process, as the function `policy` of the cluster `prod`. */
export function handlerFor(
  policy,
  { mode = 'enforce', auth = { type: 'path' }, readSecret, tokenCacheSeconds, ...settings } = {},
) {
  const logs = [];
  const handler = webhookHandler(
    {
      policies: [
        { name: 'policy', bound: bindPolicy(policy, settings), filter: {}, modes: { prod: mode } },
      ],
    },
    { deployment: 'platform', function: 'policy', clusters: { prod: { auth } }, tokenCacheSeconds },
    {
      readSecret: readSecret ?? (async () => JSON.stringify({ token: TOKEN })),
      write: (...lines) => logs.push(...lines),
    },
  );

  async function send(
    body,
    { method = 'POST', path = `/policy/prod/${TOKEN}`, headers, ...event } = {},
  ) {
    const result = await handler({
      rawPath: path,
      headers: { 'content-type': 'application/json', ...headers },
      requestContext: { domainName: 'localhost', http: { method } },
      body: typeof body === 'object' ? stringifyJson(body) : body,
      ...event,
    });
    return { status: result.statusCode, headers: result.headers, body: JSON.parse(result.body) };
  }

  /** The `response` to a review, with its patch as JSON text. */
  async function review(body) {
    const { response } = (await send(body)).body;
    return {
      ...response,
      ...(response.patch && { patch: Buffer.from(response.patch, 'base64').toString() }),
    };
  }

  return { send, review, logs };
}
