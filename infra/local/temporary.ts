import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Deployment } from '../config/deployment.ts';
import { type LocalStack, type LocalStackOptions, startLocalStack } from './local-stack.ts';

/** A local stack that lasts as long as `work`, and leaves nothing behind. */
export async function withLocalStack<T>(
  deployment: Deployment,
  options: Omit<LocalStackOptions, 'stateDir'>,
  work: (stack: LocalStack) => Promise<T>,
): Promise<T> {
  const stateDir = mkdtempSync(join(tmpdir(), 'gatehouse-'));
  const remove = () => rmSync(stateDir, { recursive: true, force: true });
  // It holds keys and tokens, so it goes even if the command is stopped midway.
  process.once('exit', remove);
  try {
    const stack = await startLocalStack(deployment, { ...options, stateDir });
    return await work(stack).finally(() => stack.close());
  } finally {
    process.off('exit', remove);
    remove();
  }
}
