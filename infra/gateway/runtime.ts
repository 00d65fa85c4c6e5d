// The main module of a function's process: what Lambda's Node.js runtime does, over IPC.
import { readSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export interface Invocation {
  /** JSON text, so that nothing crosses that could not cross Lambda's own interface. */
  readonly event: string;
  readonly requestId: string;
  readonly deadline: number;
}

export type Completion = { readonly result: string } | { readonly error: string };

type Handler = (event: unknown, context: object) => unknown;

/** Not standard input, which an artifact's imports can switch to non-blocking. */
const THAW_DESCRIPTOR = 4;

const artifact = pathToFileURL(join(process.env.LAMBDA_TASK_ROOT ?? '', 'index.mjs'));
const loading: Promise<{ handler: Handler }> = import(artifact.href);
loading.then(() => process.send?.('ready', freeze));

async function invoke({ event, requestId, deadline }: Invocation): Promise<Completion> {
  const { handler } = await loading;
  const context = {
    awsRequestId: requestId,
    functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  try {
    return { result: JSON.stringify((await handler(JSON.parse(event), context)) ?? null) };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

/**
 * Lambda runs nothing between invocations, timers and sockets included. Here the process blocks
 * until the gateway sends a byte. Unlike a stopped process, it still ends when the gateway does.
 */
function freeze(): void {
  if (readSync(THAW_DESCRIPTOR, Buffer.alloc(1)) === 0) process.exit();
}

process.on('message', async (invocation: Invocation) => {
  process.send?.(await invoke(invocation), freeze);
});
process.on('disconnect', () => process.exit());
// Ctrl-C reaches the whole process group, but the gateway still has its webhooks to remove.
process.on('SIGINT', () => {});
