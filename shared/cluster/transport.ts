import type { IncomingMessage } from 'node:http';
import { Agent, type RequestOptions, request } from 'node:https';
import { idleCloserOf } from '../connections/idle.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { withinLimit } from './time-limit.ts';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** The call changes nothing, so it can be sent again. */
  readonly repeatable?: boolean;
  /** A longer answer is broken off, and given as the status `TOO_LARGE`. */
  readonly maxBytes?: number;
}

export const TOO_LARGE = 413;

export interface ApiResponse {
  readonly status: number;
  readonly body: string;
}

/** Carries one call to an API server. */
export type Transport = (call: ApiRequest, signal: AbortSignal) => Promise<ApiResponse>;

export interface Connection {
  readonly server: string;
  /** Trust and credentials. */
  readonly options: RequestOptions;
}

/** `renew` means that the last connection was refused, so a cached one should not be offered. */
export type SignIn = (attempt: { signal: AbortSignal; renew: boolean }) => Promise<Connection>;

export const SIGN_IN_LIMIT_MS = 30_000;
/** For one object, or discovery. Commands start with such a read, so a dead cluster soon shows. */
const READ_LIMIT_MS = 15_000;
/** For a page or a write. An API server gives up on one by itself after this long. */
const CALL_LIMIT_MS = 60_000;
/** A write cannot be sent again, so it takes only a connection that no server would close yet. */
const IDLE_LIMIT_FOR_A_WRITE_MS = 2000;

/** Whatever the caller's signal, signing in and the call each have a limit, the body included. */
export function httpsTransport(signIn: SignIn): Transport {
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });
  const closeIdle = idleCloserOf(agent);

  function sendOrResend(connection: Connection, call: ApiRequest, signal: AbortSignal) {
    closeIdle(call.repeatable ? undefined : IDLE_LIMIT_FOR_A_WRITE_MS);
    return send(connection, call, { signal, agent }).catch((error: unknown) => {
      if (!call.repeatable || signal.aborted) throw error;
      // Lambda purges idle sockets, and the others in the pool are no newer than this one was.
      closeIdle(0);
      return send(connection, call, { signal, agent: false });
    });
  }

  async function attempt(call: ApiRequest, outer: AbortSignal, renew: boolean) {
    const connection = await withinLimit(SIGN_IN_LIMIT_MS, outer, (signal) =>
      signIn({ signal, renew }),
    ).catch((cause: unknown) => {
      throw new Unavailable('the cluster cannot be read: signing in to it failed', { cause });
    });
    const isShort = call.method === 'GET' && !/[?&]limit=/.test(call.path);
    return withinLimit(isShort ? READ_LIMIT_MS : CALL_LIMIT_MS, outer, (signal) =>
      sendOrResend(connection, call, signal),
    ).catch((cause: NodeJS.ErrnoException) => {
      throw new Unavailable(`the cluster cannot be read: no answer (${cause.code})`, { cause });
    });
  }

  return async (call, signal) => {
    const response = await attempt(call, signal, false);
    return response.status === 401 ? attempt(call, signal, true) : response;
  };
}

function send({ server, options }: Connection, call: ApiRequest, defaults: RequestOptions) {
  return new Promise<ApiResponse>((resolve, reject) => {
    const headers = { accept: 'application/json', ...options.headers, ...call.headers };
    const url = server.replace(/\/$/, '') + call.path;
    request(url, { ...defaults, ...options, method: call.method, headers }, (response) => {
      receive(response, call).then(resolve, reject);
    })
      .on('error', reject)
      .end(call.body);
  });
}

async function receive(
  response: IncomingMessage,
  { maxBytes = Number.POSITIVE_INFINITY }: ApiRequest,
): Promise<ApiResponse> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > maxBytes) return { status: TOO_LARGE, body: '' };
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
}
