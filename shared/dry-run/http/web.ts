import { createHash } from 'node:crypto';
import { type Answer, exchange, type HttpRequest, type Limits } from './exchange.ts';

/** What templates can fetch. Rendering is synchronous, so it only looks up what `load` has got. */
export interface Web {
  readonly origins: readonly string[];
  /** `undefined` until the request has been loaded. */
  answerTo(request: HttpRequest): Answer | undefined;
  load(requests: readonly HttpRequest[], signal: AbortSignal): Promise<void>;
}

/** A search for rejected objects renders many times, and each rendering may ask for more. */
const MOST_REQUESTS = 400;

/** Holds no credential, so that it can be stored. */
export function keyOf({ url, headers }: HttpRequest): string {
  return createHash('sha256')
    .update(JSON.stringify([url, headers]))
    .digest('base64url');
}

/** For one review or pass, in which every rendering gets the same answers. */
export class LiveWeb implements Web {
  readonly origins: readonly string[];
  /** The outages in which an earlier copy stood in. */
  readonly outages = new Set<string>();
  readonly #answers = new Map<string, Answer>();
  readonly #limits: Limits;
  readonly #copies: ReadonlyMap<string, string>;

  /** `copies` is what `texts` gave in an earlier pass. */
  constructor(origins: readonly string[], limits: Limits, copies = new Map<string, string>()) {
    this.origins = origins;
    this.#limits = limits;
    this.#copies = copies;
  }

  answerTo(request: HttpRequest): Answer | undefined {
    return this.#answers.get(keyOf(request));
  }

  async load(requests: readonly HttpRequest[], signal: AbortSignal): Promise<void> {
    const room = MOST_REQUESTS - this.#answers.size;
    const spent = { fault: `${MOST_REQUESTS} URLs have been fetched already`, outage: true };
    const setting = { ...this.#limits, origins: this.origins, signal };
    await Promise.all(
      requests.map(async (request, at) => {
        this.#keep(request, at < room ? await exchange(request, setting) : spent);
      }),
    );
  }

  texts(): Map<string, string> {
    return new Map(
      [...this.#answers].flatMap(([key, answer]) => ('text' in answer ? [[key, answer.text]] : [])),
    );
  }

  #keep(request: HttpRequest, answer: Answer): void {
    const key = keyOf(request);
    const text = this.#copies.get(key);
    if ('fault' in answer && answer.outage && text !== undefined) {
      this.outages.add(`${new URL(request.url).origin}: ${answer.fault}`);
      this.#answers.set(key, { text });
    } else this.#answers.set(key, answer);
  }
}

/** Answers from these texts, by URL, and contacts nothing. `otherwise` is the fault for the rest. */
export function cannedWeb(
  origins: readonly string[],
  texts: ReadonlyMap<string, string>,
  otherwise: string,
): Web {
  return {
    origins,
    answerTo({ url }) {
      const text = texts.get(url);
      return text === undefined ? { fault: otherwise } : { text };
    },
    async load() {},
  };
}
