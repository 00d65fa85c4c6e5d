import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../gateway/loopback.ts';

export interface LocalService {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves one of AWS's JSON APIs on loopback. What `answer` throws is sent as an `errorType`. */
export async function startAwsService<Input>(
  errorType: string,
  answer: (operation: string, input: Input) => object | Promise<object>,
): Promise<LocalService> {
  // Other users of this machine can reach the port, but cannot guess the path.
  const path = `/${randomUUID()}`;

  async function answerCall(request: IncomingMessage): Promise<object> {
    const input = (await json(request)) as Input;
    if (!request.url?.startsWith(path)) throw new Error('there is nothing at this path');
    const [, operation = ''] = String(request.headers['x-amz-target']).split('.');
    return answer(operation, input);
  }

  const server = createServer(async (request, response) => {
    response.setHeader('content-type', 'application/x-amz-json-1.1');
    const body = await answerCall(request).catch(({ message }: Error) => {
      response.statusCode = 400;
      return { __type: errorType, message };
    });
    response.end(JSON.stringify(body));
  });
  // A frozen function does not notice that an idle socket has been closed.
  server.keepAliveTimeout = 0;
  return { url: `http://${await listenOnLoopback(server)}${path}`, close: () => closeNow(server) };
}
