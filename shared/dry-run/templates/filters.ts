import { type Context, type Liquid, toValue, toValueSync } from 'liquidjs';
import { regexOf } from '../model/pattern.ts';
import type { FetchOptions } from './downloads.ts';
import { objectIn, sessionOf } from './session.ts';

/** A filter that a program adds to its templates, such as the quoting of its syntax. */
export type Filter = (value: unknown, ...args: unknown[]) => unknown;

type Call = { context: Context };
type Handler = (this: Call, value: unknown, ...args: unknown[]) => unknown;

const OWN_FILTERS: Record<string, Handler> = {
  fetch(list, ...keys) {
    return sessionOf(this.context)
      .storeOf(list)
      .fetch(...keys.map(toValue));
  },
  get_single(list, ...keys) {
    const found = sessionOf(this.context)
      .storeOf(list)
      .fetch(...keys.map(toValue));
    return found.length === 1 ? found[0] : null;
  },
  matches: (value, pattern) => regexOf(String(pattern)).test(textOf(value)),
  http_fetch(url, ...options) {
    const session = sessionOf(this.context);
    const text = session.downloads.textAt(textOf(url), fetchOptions(options));
    this.context.memoryLimit.use(text.length + FETCH_COST);
    // It may have taken a credential to get, and a denial is logged.
    return session.taint(text);
  },
};

/** What keeping the outcome of one fetch takes, beside its text. */
const FETCH_COST = 256;
const CREDENTIALS = ['bearer', 'username', 'password', 'header'];

const textOf = (value: unknown) => String(toValue(value) ?? '');

/** Liquid passes each named argument as a pair. */
function fetchOptions(pairs: readonly unknown[]): FetchOptions {
  const entries = pairs.map((pair) => {
    const [name, value]: unknown[] = Array.isArray(pair) ? pair : [];
    if (name === 'for') return ['owner', objectIn(value, '`for:` takes a Kubernetes object')];
    if (CREDENTIALS.includes(String(name))) return [name, textOf(value)];
    throw new Error(`http_fetch takes only for, ${CREDENTIALS.join(', ')}, each as name: value`);
  });
  return Object.fromEntries(entries);
}

export function registerFilters(liquid: Liquid, added: Readonly<Record<string, Filter>>): void {
  for (const [name, handler] of Object.entries(OWN_FILTERS)) liquid.registerFilter(name, handler);
  for (const [name, filter] of Object.entries(added)) liquid.registerFilter(name, metered(filter));
  for (const [name, filter] of Object.entries(liquid.filters)) {
    const { handler, raw } =
      typeof filter === 'function' ? { handler: filter, raw: false } : filter;
    liquid.registerFilter(name, { handler: tracing(handler as Handler), raw });
  }
}

function metered(filter: Filter): Handler {
  return function (value, ...args) {
    const result = filter(toValue(value), ...args.map(toValue));
    if (typeof result === 'string') this.context.memoryLimit.use(result.length);
    return result;
  };
}

/** Notes what is made from a Secret value, so that it is hidden however it was cut or encoded. */
function tracing(handler: Handler): Handler {
  return function (...args) {
    const session = sessionOf(this.context);
    const result = handler.apply(this, args);
    const { tainted } = session;
    if (tainted.size === 0 || !args.some((argument) => tainted.has(argument))) return result;
    return session.taint(toValueSync(result));
  };
}
