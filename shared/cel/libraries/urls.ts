// URLs as Go reads them. `URL` would not do: it drops default ports, changes case and resolves dots.
import { unescape as percentDecode } from 'node:querystring';
import { fail } from '../values/errors.ts';
import { type Library, method } from '../values/overload.ts';
import { OpaqueType, type Value } from '../values/value.ts';
import { cut, parsers } from './parsed-types.ts';

interface Url {
  readonly text: string;
  readonly scheme: string;
  readonly host: string;
  readonly path: string;
  readonly query: string;
}

const URL_TYPE = new OpaqueType<Url>('kubernetes.URL', {
  equals: (left, right) => left.text === right.text,
});

const SCHEME = /^([A-Za-z][A-Za-z\d+.-]*):/;
const BAD_ESCAPE = /%(?![\da-fA-F]{2}).{0,2}/s;
const PORT = /:(\d*)$/;

function hostProblem(authority: string): string | undefined {
  const at = authority.lastIndexOf('@');
  const host = authority.slice(at + 1);
  if (host.startsWith('[') && !host.includes(']')) return "missing ']' in host";
  const portAt = host.startsWith('[') ? host.lastIndexOf(']') + 1 : host.lastIndexOf(':');
  const port = portAt < 0 ? '' : host.slice(portAt);
  if (!/^(:\d*)?$/.test(port)) return `invalid port "${port}" after host`;
  const [sequence] = /%(?!25|[89a-fA-F][\da-fA-F]).{0,2}/.exec(host) ?? [];
  if (sequence) return `invalid URL escape "${sequence}"`;
  const [char] = /[ #/?\\^`{|}]/.exec(host) ?? [];
  if (char) return `invalid character ${JSON.stringify(char)} in host name`;
  const isUser = /^[\w.:~!$&'()*+,;=%@-]*$/.test(authority.slice(0, at + 1));
  return isUser ? undefined : 'net/url: invalid userinfo';
}

function partsOf(text: string, hasBareAuthority: boolean) {
  const [prefix = '', scheme = ''] = SCHEME.exec(text) ?? [];
  const [rest, query = ''] = cut(text.slice(prefix.length), '?');
  const mayHaveAuthority = scheme !== '' || (hasBareAuthority && !rest.startsWith('///'));
  const [slashes = '', authority = ''] = (mayHaveAuthority && /^\/\/([^/]*)/.exec(rest)) || [];
  const isOpaque = scheme !== '' && !rest.startsWith('/');
  return {
    scheme: scheme.toLowerCase(),
    authority,
    path: isOpaque ? '' : rest.slice(slashes.length),
    query,
  };
}

/** Why the text is neither an absolute URL nor an absolute path. */
export function urlProblem(text: string): string | undefined {
  const problem = requestProblem(text);
  return problem && `parse ${JSON.stringify(text)}: ${problem}`;
}

function requestProblem(text: string): string | undefined {
  if (/[^ -~\u0080-\uffff]/.test(text)) return 'net/url: invalid control character in URL';
  if (text === '') return 'empty url';
  if (text.startsWith(':')) return 'missing protocol scheme';
  const { scheme, authority, path } = partsOf(text, false);
  if (!scheme && !path.startsWith('/') && text !== '*') return 'invalid URI for request';
  const [sequence] = BAD_ESCAPE.exec(path) ?? [];
  return hostProblem(authority) ?? (sequence && `invalid URL escape "${sequence}"`);
}

function parse(text: string): Url {
  const problem = urlProblem(text);
  if (problem) fail(`URL parse error during conversion from string: ${problem}`);
  const { authority, ...parts } = partsOf(cut(text, '#')[0], true);
  return { ...parts, text, host: percentDecode(authority.slice(authority.lastIndexOf('@') + 1)) };
}

function escapedPath(path: string): string {
  if (/^[\w.~!$&'()*+,;=:@[\]%/-]*$/.test(path)) return path;
  return percentDecode(path).replace(/[^\w.~$&+,/:;=@-]+/g, (text) =>
    Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

function queryOf(query: string): Value {
  const values = new Map<string, string[]>();
  for (const pair of query.split('&')) {
    if (pair === '' || pair.includes(';') || BAD_ESCAPE.test(pair)) continue;
    const [key = '', value = ''] = cut(pair.replaceAll('+', ' '), '=').map((part = '') =>
      percentDecode(part),
    );
    values
      .set(key, values.get(key) ?? [])
      .get(key)
      ?.push(value);
  }
  return Object.fromEntries(values);
}

function part(name: string, result: string, read: (url: Url) => Value) {
  return method(name, [URL_TYPE], result, ([{ value }], run) => {
    run.charge(value.text.length / 4);
    return read(value);
  });
}

export const urls: Library = [
  ...parsers(URL_TYPE, ['url', 'isURL'], parse),
  part('getScheme', 'string', ({ scheme }) => scheme),
  part('getHost', 'string', ({ host }) => host),
  part('getHostname', 'string', ({ host }) => host.replace(PORT, '').replace(/^\[(.*)\]$/, '$1')),
  part('getPort', 'string', ({ host }) => PORT.exec(host)?.[1] ?? ''),
  part('getEscapedPath', 'string', ({ path }) => escapedPath(path)),
  part('getQuery', 'map(string, list(string))', ({ query }) => queryOf(query)),
];
