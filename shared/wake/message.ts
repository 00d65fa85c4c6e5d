// What travels in a job's queue. A deploy finds the last version's messages there, so only add to it.
import * as z from 'zod/mini';

const write = z.object({
  operation: z.enum(['CREATE', 'UPDATE', 'DELETE']),
  group: z.string(),
  version: z.string(),
  kind: z.string(),
  plural: z.string(),
  namespace: z.optional(z.string()),
  name: z.string(),
  /** The `resourceVersion` that the write replaces. */
  replaces: z.optional(z.string()),
});

const notice = z.object({
  /** When it was admitted, in epoch milliseconds. */
  at: z.number(),
  /** Absent when the notice stands for any number of writes, to anything. */
  write: z.optional(write),
  /** There is nothing left to wait for. */
  stored: z.optional(z.boolean()),
  /** Without `write`: one pass has been made, and this asks for another for what was stored late. */
  again: z.optional(z.boolean()),
});

const message = z.object({
  cluster: z.string(),
  notices: z.array(notice),
  /** The schedule sent it, and asks for a whole pass. */
  scheduled: z.optional(z.boolean()),
  /** The job put these notices back, and has been gathering them since this time. */
  gatheredSince: z.optional(z.number()),
});

export type Write = z.output<typeof write>;
export type Notice = z.output<typeof notice>;
export type WakeMessage = z.output<typeof message>;

export function parseMessage(body: string): WakeMessage | undefined {
  try {
    return message.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}
