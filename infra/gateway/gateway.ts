import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { failureStatus, Refusal } from '../../shared/review/status.ts';
import { gatewayEvent } from './event.ts';
import { FunctionPool, type LocalFunction, type OnLog, Throttled } from './function-pool.ts';
import { closeNow, listenOnLoopback } from './loopback.ts';
import type { ServingIdentity } from './serving-identity.ts';
import { type Throttle, tokenBucket } from './throttle.ts';

export interface Route {
  /** `POST /name/{caller+}`, or `$default`. */
  readonly key: string;
  readonly timeoutMs: number;
  readonly target: LocalFunction;
}

export interface Gateway {
  /** `127.0.0.1:<port>` */
  readonly host: string;
  /** Replaces every route and function, without failing a request in flight. */
  deploy(routes: readonly Route[], throttle?: Throttle): void;
  /** Ends every function's process, as Lambda may at any time. */
  killFunctions(): Promise<void>;
  close(): Promise<void>;
}

/** Lambda's limit for an event and for a result. It binds before the gateway's own 10 MB. */
const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024;

/**
 * An API server keeps an idle connection for 90 s, and a call fails if this side closes it just then.
 * By default Node closes one after 5 s, or after 60 s if it was opened ahead and never used.
 */
const IDLE_LIMIT_MS = 300_000;

interface LiveRoute extends Route {
  readonly pool: FunctionPool;
  readonly admit?: () => boolean;
}

interface Result {
  readonly statusCode: number;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly isBase64Encoded?: boolean;
}

/** An HTTP API on loopback: it ends TLS, routes, and holds functions to Lambda's limits. */
export async function startGateway(options: {
  identity: ServingIdentity;
  port?: number;
  onLog: OnLog;
}): Promise<Gateway> {
  const { identity, port, onLog } = options;
  let routes: LiveRoute[] = [];
  // A client certificate is optional here, and is passed on only if it verifies.
  const tls = { ...identity.current(), requestCert: true, rejectUnauthorized: false };
  const patience = { keepAliveTimeout: IDLE_LIMIT_MS, headersTimeout: IDLE_LIMIT_MS };
  const server = createServer({ ...tls, ...patience }, async (request, response) => {
    const result = await forward(request, () => routes, onLog).catch(asResult);
    response.writeHead(result.statusCode, result.headers);
    response.end(Buffer.from(result.body ?? '', result.isBase64Encoded ? 'base64' : 'utf8'));
  });
  identity.onChange((next) => server.setSecureContext(next));
  const killFunctions = async () => void (await Promise.all(routes.map(({ pool }) => pool.kill())));
  return {
    host: await listenOnLoopback(server, port),
    deploy(next, throttle) {
      for (const { pool } of routes) pool.retire();
      const pools = new Map<LocalFunction, FunctionPool>();
      routes = next.map((route) => {
        const pool = pools.get(route.target) ?? new FunctionPool(route.target, onLog);
        pools.set(route.target, pool);
        return { ...route, pool, admit: throttle && tokenBucket(throttle) };
      });
    },
    killFunctions,
    async close() {
      for (const { pool } of routes) pool.retire();
      await closeNow(server);
      await killFunctions();
    },
  };
}

async function forward(
  request: IncomingMessage,
  routes: () => LiveRoute[],
  onLog: OnLog,
): Promise<Result> {
  const body = await readBody(request);
  const route =
    routes().find(({ key }) => matches(key, request)) ??
    routes().find(({ key }) => key === '$default');
  if (!route) throw new Refusal(404, 'no route matches');
  if (route.admit?.() === false) throw new Refusal(429, 'the route is throttled');
  const event = JSON.stringify(gatewayEvent(request, body, route.key));
  if (Buffer.byteLength(event) > MAX_PAYLOAD_BYTES) throw tooLarge();

  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    const giveUp = () => reject(new Refusal(503, 'the function did not answer in time'));
    timer = setTimeout(giveUp, route.timeoutMs);
  });
  try {
    const result = await Promise.race([route.pool.invoke(event), timeout]);
    if (Buffer.byteLength(result) > MAX_PAYLOAD_BYTES)
      throw new Error('the result is too large for Lambda');
    return JSON.parse(result);
  } catch (error) {
    if (!(error instanceof Throttled)) onLog(route.target.name, (error as Error).message);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function matches(key: string, { method, url = '' }: IncomingMessage): boolean {
  const [prefix = ''] = key.split('{');
  const [line = ''] = `${method} ${url}`.split('?');
  return line.startsWith(prefix) && line.length > prefix.length;
}

/** Reads to the end even past the limit, since a client still sending would miss the refusal. */
async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_PAYLOAD_BYTES) chunks.push(chunk);
  }
  if (size > MAX_PAYLOAD_BYTES) throw tooLarge();
  return Buffer.concat(chunks);
}

function tooLarge(): Refusal {
  return new Refusal(
    413,
    `as a Lambda event, the request is larger than ${MAX_PAYLOAD_BYTES} bytes`,
  );
}

function asResult(error: unknown): Result {
  const fault =
    error instanceof Throttled
      ? new Refusal(503, 'the function is at its reserved concurrency')
      : new Refusal(500, 'the function failed; see its log');
  const { code, message } = error instanceof Refusal ? error : fault;
  return {
    statusCode: code,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(failureStatus(code, message)),
  };
}
