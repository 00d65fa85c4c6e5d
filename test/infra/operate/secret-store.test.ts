import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { openSecretStore } from '../../../infra/operate/secret-store.ts';

// moto deletes a secret at once, so this server gives Secrets Manager's answers from a script.
const MARKED = [
  'InvalidRequestException',
  "You can't perform this operation on the secret because it was marked for deletion.",
];
const SCHEDULED = [
  'InvalidRequestException',
  "You can't create this secret because a secret with this name is already scheduled for deletion.",
];
const ABSENT = ['ResourceNotFoundException', 'no such secret'];

let errors;
let calls;
const server = createServer(async (request, response) => {
  calls.push({
    operation: request.headers['x-amz-target'].split('.')[1],
    ...(await json(request)),
  });
  const [__type, message] = errors.shift() ?? [];
  response.writeHead(__type ? 400 : 200).end(JSON.stringify({ __type, message }));
});
beforeAll(async () => vi.stubEnv('AWS_ENDPOINT_URL', `http://${await listenOnLoopback(server)}`));
afterAll(() => closeNow(server));

function storeAnswering(...script) {
  [errors, calls] = [script, []];
  return openSecretStore();
}

test('a write waits for an earlier deletion to finish', async () => {
  await storeAnswering(MARKED, ABSENT, SCHEDULED, ABSENT).write('name', { token: 'new' });
  expect(calls).toHaveLength(5);
  expect(calls.at(-1)).toMatchObject({
    operation: 'CreateSecret',
    Name: 'name',
    SecretString: '{"token":"new"}',
  });
});

test('a secret that is being deleted reads as absent', async () => {
  expect(await storeAnswering(MARKED).read('name')).toBeUndefined();
});

test('another refusal is not retried', async () => {
  const store = storeAnswering(['InvalidRequestException', 'managed by another service']);
  await expect(store.write('name', {})).rejects.toThrow('managed by another service');
  expect(calls).toHaveLength(1);
});
