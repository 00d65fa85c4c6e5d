import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { type Answer, type HttpRequest, refusalOf } from '../http/exchange.ts';
import { keyOf, type Web } from '../http/web.ts';
import type { Blame, Rendering } from '../model/program.ts';
import { describeObject } from '../model/store.ts';
import { Unreachable } from '../model/unreachable.ts';

/** What a rendering may fetch. */
export interface Sources {
  readonly web: Web;
  /** The URLs that the templates' author wrote. Any other has to name the object that chose it. */
  readonly ownUrls: ReadonlySet<string>;
  /** For the objects of one namespace. Every review renders their text, which no review admitted. */
  readonly bytesPerNamespace?: number;
}

/** The named arguments of `http_fetch`. */
export interface FetchOptions {
  readonly owner?: KubernetesObject;
  readonly bearer?: string;
  readonly username?: string;
  readonly password?: string;
  /** `Name: value` */
  readonly header?: string;
}

const MOST_URLS = 100;
/** So that one tenant cannot use up everyone's. The author's own URLs have an allowance apart. */
const MOST_IN_NAMESPACE = 10;

const HEADER_NAME = /^[\w-]+$/;
const HEADER_VALUE = /^[\t -~]*$/;

/** The fetches of one rendering. */
export class Downloads {
  readonly owners = new Set<KubernetesObject>();
  readonly blamed: Blame[] = [];
  readonly #sources?: Sources;
  readonly #wanted = new Map<string, HttpRequest>();
  readonly #waitingFor = new Set<KubernetesObject>();
  readonly #counted = new Map<string, Set<string>>();
  readonly #bytesIn = new Map<string | undefined, number>();
  #holdsBack = false;
  #hasHeldBack = false;

  constructor(sources?: Sources) {
    this.#sources = sources;
  }

  /** An empty text has stood in for one that is missing, so the template's faults may not be real. */
  get isIncomplete(): boolean {
    return this.#wanted.size + this.blamed.length > 0;
  }

  /** A `fail` was passed over, and it may be what keeps a later URL from getting a credential. */
  holdBackCredentials(): void {
    this.#holdsBack = true;
  }

  get waiting(): Rendering['waiting'] {
    const web = this.#sources?.web;
    if (!web || this.#wanted.size === 0) return undefined;
    return {
      owners: [...this.#waitingFor],
      isPartial: this.#hasHeldBack,
      load: (signal) => web.load([...this.#wanted.values()], signal),
    };
  }

  /** Empty while the text is awaited, and when its owner is blamed for not having one. */
  textAt(url: string, options: FetchOptions): string {
    const { owner } = options;
    if (owner) this.owners.add(owner);
    const answer = this.#answerTo(url, options);
    if (!answer) return '';
    if ('text' in answer) return answer.text;
    // A path or a query may be a credential.
    const source = /^https?:/i.test(url) && URL.canParse(url) ? new URL(url).origin : 'a URL';
    const message = `cannot fetch from ${source}${owner ? ` for ${describeObject(owner)}` : ''}: ${answer.fault}`;
    if (owner) this.blamed.push({ about: owner, message, outage: answer.outage });
    else if (answer.outage) throw new Unreachable(message);
    else if (this.#wanted.size === 0) throw new Error(message);
    return '';
  }

  #answerTo(url: string, options: FetchOptions): Answer | undefined {
    const { owner } = options;
    if (!this.#sources) return { fault: 'these templates may not fetch' };
    const { web, ownUrls } = this.#sources;
    if (!owner && !ownUrls.has(url)) {
      const fault =
        'the URL is not written whole in the config; name the object that chose it, as in `http_fetch: for: ingress`';
      return { fault };
    }
    const request = { url, headers: headersOf(options) };
    const key = keyOf(request);
    const fault =
      refusalOf(url, web.origins) ?? faultOfHeaders(request.headers) ?? this.#count(key, owner);
    const answer = fault ? { fault } : web.answerTo(request);
    if (answer) return owner ? this.#charge(answer, owner) : answer;
    if (this.#holdsBack && Object.keys(request.headers).length > 0) {
      this.#hasHeldBack = true;
      return undefined;
    }
    this.#wanted.set(key, request);
    if (owner) this.#waitingFor.add(owner);
    return undefined;
  }

  /** At each use, since each has the text rendered anew. */
  #charge(answer: Answer, owner: KubernetesObject): Answer {
    if (!('text' in answer)) return answer;
    const { namespace } = owner.metadata;
    const most = this.#sources?.bytesPerNamespace ?? Infinity;
    const bytes = (this.#bytesIn.get(namespace) ?? 0) + Buffer.byteLength(answer.text);
    if (bytes > most) return { fault: `${neighboursOf(owner)} may fetch only ${most} bytes` };
    this.#bytesIn.set(namespace, bytes);
    return answer;
  }

  #count(key: string, owner?: KubernetesObject): string | undefined {
    const allowances: [holder: string, most: number][] = owner
      ? [
          [neighboursOf(owner), MOST_IN_NAMESPACE],
          ['all objects together', MOST_URLS],
        ]
      : [['the templates', MOST_URLS]];
    for (const [holder, most] of allowances) {
      const keys = this.#counted.get(holder) ?? new Set();
      if (!keys.has(key) && keys.size >= most) return `${holder} may fetch only ${most} URLs`;
      this.#counted.set(holder, keys.add(key));
    }
    return undefined;
  }
}

function neighboursOf({ metadata: { namespace } }: KubernetesObject): string {
  return namespace ? `the objects in ${namespace}` : 'cluster-wide objects';
}

/** A value from a Secret often ends in a newline. */
function headersOf({ bearer, username, password = '', header }: FetchOptions) {
  const headers = new Map<string, string>();
  if (bearer !== undefined) headers.set('authorization', `Bearer ${bearer.trim()}`);
  if (username !== undefined) {
    const pair = Buffer.from(`${username.trim()}:${password.trim()}`);
    headers.set('authorization', `Basic ${pair.toString('base64')}`);
  }
  if (header !== undefined) {
    const [, name = '', value = ''] = /^([^:]*):(.*)$/s.exec(header) ?? [];
    headers.set(name.toLowerCase(), value.trim());
  }
  return Object.fromEntries(headers);
}

function faultOfHeaders(headers: Readonly<Record<string, string>>): string | undefined {
  const fits = ([name, value]: [string, string]) =>
    HEADER_NAME.test(name) && HEADER_VALUE.test(value);
  return Object.entries(headers).every(fits)
    ? undefined
    : 'a token, or a header as `Name: value`, must be one line of ASCII';
}
