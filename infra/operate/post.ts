import { type RequestOptions, request } from 'node:https';
import { text } from 'node:stream/consumers';

export interface HttpAnswer {
  readonly status: number;
  readonly body: string;
}

/** The longest that an API server waits for a webhook. */
const LIMIT_MS = 30_000;

/** One call to a webhook, on a connection of its own, trusting only what `options` says. */
export function postJson(url: string, body: string, options: RequestOptions): Promise<HttpAnswer> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json', ...options.headers };
    const signal = options.signal ?? AbortSignal.timeout(LIMIT_MS);
    request(url, { method: 'POST', agent: false, ...options, headers, signal }, (response) => {
      text(response).then(
        (answer) => resolve({ status: response.statusCode ?? 0, body: answer }),
        reject,
      );
    })
      .on('error', reject)
      .end(body);
  });
}
