import { Agent } from 'node:https';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { idleCloserOf } from './idle.ts';

/**
 * The `requestHandler` for an AWS client that outlives a call. With the SDK's own, the first request
 * after a freeze may go out on a forgotten connection, and wait there until its time is up.
 */
export function awsRequestHandler(): NodeHttpHandler {
  // The SDK's own settings.
  const httpsAgent = new Agent({ keepAlive: true, maxSockets: 50 });
  const closeIdle = idleCloserOf(httpsAgent);
  const handler = new NodeHttpHandler({ httpsAgent });
  const handle = handler.handle.bind(handler);
  handler.handle = (...call) => {
    closeIdle();
    return handle(...call);
  };
  return handler;
}
