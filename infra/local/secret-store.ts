import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../gateway/loopback.ts';

export type LookUpSecret = (name: string) => Promise<object | undefined>;

/** Answers `GetSecretValue` on loopback, so that artifacts find their secrets as they do on AWS. */
export async function startSecretStore(
  lookUp: LookUpSecret,
): Promise<{ url: string; close(): Promise<void> }> {
  // Other users of this machine can reach the port, but cannot guess the path.
  const path = `/${randomUUID()}`;

  async function answer(request: IncomingMessage): Promise<object> {
    const { SecretId } = (await json(request)) as { SecretId?: unknown };
    const value = request.url?.startsWith(path) ? await lookUp(String(SecretId)) : undefined;
    if (!value) throw new Error(`there is no secret ${SecretId}`);
    return { Name: SecretId, SecretString: JSON.stringify(value) };
  }

  const server = createServer(async (request, response) => {
    response.setHeader('content-type', 'application/x-amz-json-1.1');
    const body = await answer(request).catch(({ message }: Error) => {
      response.statusCode = 400;
      return { __type: 'ResourceNotFoundException', message };
    });
    response.end(JSON.stringify(body));
  });
  return { url: `http://${await listenOnLoopback(server)}${path}`, close: () => closeNow(server) };
}
