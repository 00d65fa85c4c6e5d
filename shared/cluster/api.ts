import type { Status } from 'kubernetes-types/meta/v1.js';
import { isUnavailable, Unavailable } from '../errors/unavailable.ts';
import { parseAtAnyDepth, parseJson, stringifyJson } from '../json/codec.ts';
import { apiVersionOf, type Resource } from '../kubernetes/resource.ts';
import type { ApiRequest, Transport } from './transport.ts';

/** The API server answered with an error. Its own words, which may say more, are the `cause`. */
export class ClusterError extends Unavailable {
  readonly status: number;
  /** With a 410 to a list: where the list can go on, from a newer snapshot. */
  readonly continueToken?: string;

  constructor(message: string, status: number, cause: unknown, continueToken?: string) {
    super(message, { cause });
    this.status = status;
    this.continueToken = continueToken;
  }
}

/** `isClusterError(error, 409)` recognises a failed precondition. */
export function isClusterError(error: unknown, status?: number): error is ClusterError {
  return (
    isUnavailable(error) && 'status' in error && (status === undefined || error.status === status)
  );
}

/** For `.catch`: a 404 becomes `undefined`. */
export function absentIfNotFound(error: unknown): undefined {
  if (!isClusterError(error, 404)) throw error;
  return undefined;
}

export interface ApiCall extends Omit<ApiRequest, 'body'> {
  /** Says in an error what was attempted: "list pods in web". */
  readonly purpose: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
}

export async function callApi<T>(
  transport: Transport,
  signal: AbortSignal,
  call: ApiCall,
): Promise<T> {
  return parseAtAnyDepth(await callForText(transport, signal, call)) as T;
}

export async function callForText(
  transport: Transport,
  signal: AbortSignal,
  call: ApiCall,
): Promise<string> {
  const { purpose, query = {}, body, ...request } = call;
  const search = new URLSearchParams(
    Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
  const repeatable = request.repeatable ?? request.method === 'GET';
  const response = await transport(
    {
      ...request,
      repeatable,
      path: search.size > 0 ? `${request.path}?${search}` : request.path,
      ...(body !== undefined && encodeBody(body, request.headers)),
    },
    signal,
  );
  if (response.status >= 200 && response.status < 300) return response.body;
  const problem = `the cluster cannot be ${repeatable ? 'read' : 'written'}`;
  const message = `${problem}: it answered ${response.status} to "${purpose}"`;
  const status = statusIn(response.body);
  // The URL of a webhook that could not be called may be one of ours, with its token.
  const words = status.message.replace(/(Post "https:\/\/[^/"]+)\/[^"]*/g, '$1/…');
  throw new ClusterError(message, response.status, words, status.metadata?.continue);
}

function encodeBody(value: unknown, headers: ApiRequest['headers']) {
  const body = stringifyJson(value);
  // Node sends a DELETE's body unframed unless it is given the length.
  const length = String(Buffer.byteLength(body));
  return {
    body,
    headers: { 'content-type': 'application/json', 'content-length': length, ...headers },
  };
}

function statusIn(body: string): Status & { message: string } {
  try {
    const status = parseJson(body) as Status;
    if (typeof status.message === 'string') return { ...status, message: status.message };
  } catch {
    // A proxy in front of the server answers in plain text.
  }
  return { message: body.slice(0, 200) };
}

/** The server decodes a path before routing it, so escaping alone would not contain these. */
export function isPathSegment(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !/[/%]/.test(name);
}

export function pathOf(
  resource: Pick<Resource, 'group' | 'version'> & Partial<Resource>,
  { namespace, name }: { namespace?: string; name?: string } = {},
): string {
  const scoped = namespace === undefined ? [] : ['namespaces', namespace];
  const segments = [
    resource.group || undefined,
    resource.version,
    ...scoped,
    resource.plural,
    name,
    resource.subresource,
  ].filter((segment) => segment !== undefined);
  const unsafe = segments.find((segment) => !isPathSegment(segment));
  if (unsafe !== undefined) {
    throw new TypeError(`${JSON.stringify(unsafe)} is not a name in ${apiVersionOf(resource)}`);
  }
  return `/${resource.group ? 'apis' : 'api'}/${segments.map(encodeURIComponent).join('/')}`;
}
