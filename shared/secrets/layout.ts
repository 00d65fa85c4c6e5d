import * as z from 'zod/mini';
import { parseJson } from '../json/codec.ts';
import type { Place } from '../naming/place.ts';

// Users' accounts hold secrets in this layout, so a change to it needs a migration.

/** The token that a cluster presents. */
export function callerSecretName({ deployment, cluster }: Omit<Place, 'function'>): string {
  return `gatehouse/${deployment}/callers/${cluster}`;
}

/** The credentials with which one function reads one cluster. */
export function accountSecretName(place: Place): string {
  return `gatehouse/${place.deployment}/accounts/${place.function}/${place.cluster}`;
}

const token = z.string().check(z.regex(/^[\w-]{16,}$/));
const text = z.optional(z.string());

// Both tokens are in one value, so that a single read sees any step of a rotation whole.
const callerTokens = z.object({ token, next: z.optional(token) });

const account = z.object({
  server: z.string(),
  ca: text,
  token: text,
  // A kubeconfig may call for these, when `dev` passes one on.
  cert: text,
  key: text,
  servername: text,
  rejectUnauthorized: z.optional(z.boolean()),
});

export type CallerTokens = z.output<typeof callerTokens>;
export type StoredAccount = z.output<typeof account>;

export function parseCallerTokens(value: string): CallerTokens {
  return parse(callerTokens, value, 'a "token" of 16 or more letters and digits');
}

export function parseAccount(value: string): StoredAccount {
  return parse(account, value, 'a "server"');
}

function parse<T>(schema: z.ZodMiniType<T>, value: string, expected: string): T {
  try {
    return schema.parse(parseJson(value));
  } catch {
    throw new Error(`the secret must be a JSON object with ${expected}`);
  }
}

/** Set on a developer's machine, where a policy's secrets and Gatehouse's are in different stores. */
export const OWN_STORE_VARIABLE = 'GATEHOUSE_SECRETS_ENDPOINT';
