import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { FunctionPool } from '../../infra/gateway/function-pool.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { STACK_ID } from './assembly.ts';

/**
 * CloudFormation as a custom resource sees it: it sends events, takes their answers, and tells
 * `DescribeStacks` the `status` that the test has set. moto cannot put a stack in a rollback.
 */
export async function startCloudFormation(onLog) {
  const server = createServer(async (request, response) => {
    if (request.method === 'PUT') {
      stack.answers.push({
        contentType: request.headers['content-type'],
        ...(await json(request)),
      });
      return response.end();
    }
    const member = `<member><StackStatus>${stack.status}</StackStatus></member>`;
    const result = `<DescribeStacksResult><Stacks>${member}</Stacks></DescribeStacksResult>`;
    response.end(`<DescribeStacksResponse>${result}</DescribeStacksResponse>`);
  });
  const stack = {
    url: `http://${await listenOnLoopback(server)}`,
    status: undefined,
    answers: [],
    /** Runs the function with this event, and gives what it answered. */
    async send(lambda, event) {
      const pool = new FunctionPool(lambda, onLog);
      const whole = { StackId: STACK_ID, RequestId: 'request', ResponseURL: stack.url, ...event };
      await pool.invoke(JSON.stringify(whole)).finally(() => pool.kill());
      return stack.answers.at(-1);
    },
    close: () => closeNow(server),
  };
  return stack;
}
