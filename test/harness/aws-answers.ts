import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';

/** AWS's JSON protocol on loopback. `answers` has a function for each action; any other is denied. */
export async function startAwsAnswers(answers) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const action = request.headers['x-amz-target'].split('.')[1];
    const input = await json(request);
    calls.push({ action, region: request.headers.authorization.split('/')[2], ...input });
    const answer = answers[action]?.(input);
    response.writeHead(answer ? 200 : 400, { 'content-type': 'application/x-amz-json-1.1' });
    response.end(
      JSON.stringify(answer ?? { __type: 'AccessDeniedException', message: 'role/private' }),
    );
  });
  return { url: `http://${await listenOnLoopback(server)}`, calls, close: () => closeNow(server) };
}
