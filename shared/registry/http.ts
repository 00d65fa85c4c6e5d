import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { Agent as TlsAgent, request as tlsRequest } from 'node:https';
import { rootCertificates } from 'node:tls';
import { idleCloserOf } from '../connections/idle.ts';
import { Unavailable } from '../errors/unavailable.ts';
import { guardedLookup, objectionTo } from './addresses.ts';
import { isRegistryRefusal, RegistryRefusal } from './refusal.ts';

export interface Call {
  readonly method?: 'GET' | 'HEAD';
  readonly accept?: string;
  /** Sent to the first URL's origin, and never after a redirect to another. */
  readonly authorization?: string;
  readonly mostBytes: number;
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Empty unless the status is 200. */
  readonly body: Buffer;
  /** A redirect led to another origin, which gave this reply. */
  readonly isForeign: boolean;
}

export type Send = (url: URL, call: Call) => Promise<Reply>;

const MOST_REDIRECTS = 5;
const MOST_SOCKETS_PER_HOST = 32;
const LONGEST_ERROR_BODY = 65_536;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Requests on behalf of one registry: to it, and to the token hosts and redirects that it names. */
export function senderFor(name: string, registry: URL, certificateAuthority?: string): Send {
  const options = { keepAlive: true, maxSockets: MOST_SOCKETS_PER_HOST, lookup: guardedLookup() };
  const ca = certificateAuthority && [...rootCertificates, certificateAuthority];
  const agents = { plain: new Agent(options), tls: new TlsAgent({ ...options, ca }) };
  const idleClosers = Object.values(agents).map(idleCloserOf);

  async function exchange(url: URL, call: Call) {
    const objection = objectionTo(url, registry);
    if (objection) throw new RegistryRefusal(`${name} leads to ${url.host}, which ${objection}`);
    for (const closeIdle of idleClosers) closeIdle();
    const answer = await open(url, call, url.protocol === 'https:' ? agents.tls : agents.plain);
    const { statusCode: status = 0, headers } = answer;
    const body = await bodyOf(answer, status === 200 ? call.mostBytes : LONGEST_ERROR_BODY);
    if (status !== 200) return { status, headers, body: Buffer.alloc(0) };
    if (body) return { status, headers, body };
    throw new RegistryRefusal(`${name} sent more than the ${call.mostBytes} bytes expected`);
  }

  async function follow(first: URL, call: Call): Promise<Reply> {
    let url = first;
    let isForeign = false;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      isForeign ||= url.origin !== first.origin;
      const reply = await exchange(url, isForeign ? { ...call, authorization: '' } : call);
      const { location } = reply.headers;
      if (!location || !REDIRECTS.includes(reply.status)) return { ...reply, isForeign };
      url = new URL(location, url);
    }
    throw new RegistryRefusal(`${name} redirects more than ${MOST_REDIRECTS} times`);
  }

  return async (url, call) => {
    const reply = await follow(url, call).catch((cause: NodeJS.ErrnoException) => {
      if (isRegistryRefusal(cause)) throw cause;
      const why = call.signal.aborted
        ? 'did not answer in time'
        : `cannot be reached (${cause.code ?? cause.name})`;
      throw new Unavailable(`the registry ${name} ${why}; try again`, { cause });
    });
    if (reply.status === 429) {
      throw new Unavailable(`the registry ${name} is throttling requests; try again`);
    }
    // A registry may answer 501 for an API that it lacks.
    if (reply.status === 408 || (reply.status >= 500 && reply.status !== 501)) {
      throw new Unavailable(`the registry ${name} answered ${reply.status}; try again`);
    }
    return reply;
  };
}

function open(url: URL, call: Call, agent: Agent): Promise<IncomingMessage> {
  const { method, accept, authorization, signal } = call;
  const headers = {
    'user-agent': 'gatehouse',
    ...(accept && { accept }),
    ...(authorization && { authorization }),
  };
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const start = url.protocol === 'https:' ? tlsRequest : request;
    const sent = start(url, { method, headers, agent, signal }, resolve);
    sent.on('error', (error: NodeJS.ErrnoException) => {
      // The other side closes idle connections while Lambda has the function frozen.
      const wasStale = sent.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(`${error.code}`);
      if (wasStale && !('res' in sent && sent.res)) resolve(open(url, call, agent));
      else reject(error);
    });
    sent.end();
  });
}

/** `undefined` past the limit. Leaving the loop closes the connection. */
async function bodyOf(answer: IncomingMessage, mostBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > mostBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
