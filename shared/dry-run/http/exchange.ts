/** The bounds of one exchange, with all its redirects. */
export interface Limits {
  readonly maxBytes: number;
  readonly timeoutSeconds: number;
}

export interface HttpRequest {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: string;
}

/** A `fault` holds nothing of the request or the answer, since either may be a credential. */
export type Answer =
  { readonly text: string } | { readonly fault: string; readonly outage?: boolean };

interface Setting extends Limits {
  readonly signal: AbortSignal;
  /** The origins that a redirect may lead to. */
  readonly origins: readonly string[];
}

const MOST_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Like a 5xx, these say nothing about the URL. */
const TRY_LATER = [408, 429];

/** Why this URL may not be asked for, if it may not. */
export function refusalOf(text: string, origins: readonly string[]): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return 'it is not an http or https URL';
  const { origin, username, password } = new URL(text);
  if (username || password) return 'the URL holds a user or a password';
  if (origins.includes(origin)) return undefined;
  return `its host is not listed; use ${origins.join(', ') || 'none'}, or have the operator list it`;
}

/** Rejects only when `signal` aborts. */
export async function exchange(request: HttpRequest, setting: Setting): Promise<Answer> {
  setting.signal.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, setting.timeoutSeconds * 1000);
  const signal = AbortSignal.any([setting.signal, controller.signal]);
  const attempt = () => follow(request, { ...setting, signal }, MOST_REDIRECTS);
  try {
    // A connection that was kept while the function slept may be dead.
    return await attempt().catch(attempt);
  } catch (error) {
    setting.signal.throwIfAborted();
    const fault = signal.aborted
      ? `it gave no whole answer in ${setting.timeoutSeconds} s`
      : `it cannot be reached${codeOf(error)}`;
    return { fault, outage: true };
  } finally {
    clearTimeout(timer);
    // Closes whatever was left unread.
    abort();
  }
}

async function follow(request: HttpRequest, setting: Setting, hopsLeft: number): Promise<Answer> {
  const { url, headers, body } = request;
  const method = body === undefined ? 'GET' : 'POST';
  const response = await fetch(url, {
    method,
    headers,
    body,
    redirect: 'manual',
    signal: setting.signal,
  });
  const { status } = response;
  if (status === 200) return textOf(response, setting.maxBytes);
  const location = REDIRECTS.includes(status) && response.headers.get('location');
  if (!location || method === 'POST') {
    return { fault: `it answered ${status}`, outage: status >= 500 || TRY_LATER.includes(status) };
  }
  if (hopsLeft === 0) return { fault: `it redirects more than ${MOST_REDIRECTS} times` };
  const next = URL.canParse(location, url) ? new URL(location, url) : undefined;
  if (!next || refusalOf(next.href, setting.origins)) {
    return { fault: 'it redirects to a URL that is not on a listed host' };
  }
  const isSameHost = next.origin === new URL(url).origin;
  return follow({ url: next.href, headers: isSameHost ? headers : {} }, setting, hopsLeft - 1);
}

/** The size is counted after decompression, and whatever `content-length` claims. */
async function textOf({ body }: Response, maxBytes: number): Promise<Answer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return { fault: `its answer is larger than ${maxBytes} bytes` };
    chunks.push(chunk);
  }
  return { text: new TextDecoder().decode(Buffer.concat(chunks)) };
}

/** Never the error's message, which can quote the URL or a header. */
function codeOf(error: unknown): string {
  const { code } = (error as { cause?: { code?: unknown } }).cause ?? {};
  return typeof code === 'string' ? ` (${code})` : '';
}
