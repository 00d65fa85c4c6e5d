import { Agent, type RequestOptions, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { Unavailable } from '../errors/unavailable.ts';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** The call changes nothing, so it can be sent again. */
  readonly repeatable?: boolean;
}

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

export function httpsTransport(signIn: SignIn): Transport {
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });

  async function attempt(call: ApiRequest, signal: AbortSignal, renew: boolean) {
    const connection = await signIn({ signal, renew }).catch((cause: unknown) => {
      throw new Unavailable('the cluster cannot be read: signing in to it failed', { cause });
    });
    // Lambda purges idle sockets, and all those in the pool are equally old: drop them, and retry.
    return send(connection, call, { signal, agent })
      .catch((error: unknown) => {
        if (!call.repeatable || signal.aborted) throw error;
        for (const idle of Object.values(agent.freeSockets).flat()) idle?.destroy();
        return send(connection, call, { signal, agent: false });
      })
      .catch((cause: NodeJS.ErrnoException) => {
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
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
    })
      .on('error', reject)
      .end(call.body);
  });
}
