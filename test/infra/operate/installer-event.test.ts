import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { closeNow, listenOnLoopback } from '../../../infra/gateway/loopback.ts';
import { answer } from '../../../infra/operate/installer-event.ts';

test('the answer reaches CloudFormation although its first connection is reset', async () => {
  const received = [];
  let calls = 0;
  const server = createServer(async (request, response) => {
    if (++calls === 1) return request.socket.destroy();
    received.push(await json(request));
    response.end();
  });
  onTestFinished(() => closeNow(server));
  const event = { ResponseURL: `http://${await listenOnLoopback(server)}`, RequestId: 'one' };
  await answer(event, { Status: 'SUCCESS', PhysicalResourceId: 'id' });
  expect(received).toEqual([{ Status: 'SUCCESS', PhysicalResourceId: 'id', RequestId: 'one' }]);
});
