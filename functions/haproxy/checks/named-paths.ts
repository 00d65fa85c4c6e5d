/** A path in a configuration, and how HAProxy goes on to read the file if it names further ones. */
export interface NamedPath {
  readonly path: string;
  readonly holds?: 'configuration' | 'crt-list' | 'log-format';
}

export const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

/** Directives that take nothing but paths, and words that cannot look like one. */
const PATH_DIRECTIVES = wordSet(`
  51degrees-data-file account-key backing-file ca-base chroot crt-base
  default-path deviceatlas-json-file errorfile h1-case-adjust-file httpclient.ssl.ca-file
  issuers-chain-path key-base pidfile server-state-base server-state-file server-state-file-name
  shm-stats-file ssl-dh-param-file ssl-provider stats-file unix-bind wurfl-data-file
  wurfl-patch-file`);

/** Directives that take only addresses and options, so that any absolute word is a path. */
const ENDPOINT_DIRECTIVES = wordSet(`
  bind default-server dgram-bind load log mailer nameserver peer server
  server-template source ssl-f-use`);
const TEXT_OPTIONS = wordSet('agent-send ca-sign-pass redir');

/** In any directive, the word after one of these is a file. */
const FILE_OPTIONS = wordSet('errorfile file');

const FILE_CONVERTER =
  /(?:^|,)(?:map(?:_\w+)?\(([^,)]*)|(?:jwt_verify|jwt_decrypt)\w*\((?=(.*)))/gs;

/** Without such a word, a line can name only rendered files that name no others. */
const NOTABLE = /[/(]|\.\.|^(?:crt-list|lf-file|config)$/;

/** What one line would have HAProxy open, create or connect to, if that could lead outside. */
export function pathsIn(words: readonly string[]): NamedPath[] {
  if (!words.some((word) => NOTABLE.test(word))) return [];
  return words.flatMap((_, at) => pathsAt(words, at));
}

/** What one word of a line names. */
export function pathsAt(words: readonly string[], at: number): NamedPath[] {
  const [directive = '', second] = words;
  const takesPaths = PATH_DIRECTIVES.has(directive);
  const isEndpoint =
    ENDPOINT_DIRECTIVES.has(directive) || (directive === 'stats' && second === 'socket');
  function namedBy(word: string, previous: string): NamedPath[] {
    const holds = heldAfter(previous, directive);
    if (holds || takesPaths || isFileOption(previous)) return [{ path: word, holds }];
    if (!isEndpoint || TEXT_OPTIONS.has(previous)) return [];
    return word.split(',').map((path) => ({ path }));
  }
  const word = words[at] ?? '';
  return [...namedBy(word, words[at - 1] ?? ''), ...pathsInExpression(word)];
}

function heldAfter(previous: string, directive: string): NamedPath['holds'] {
  if (previous === 'crt-list') return 'crt-list';
  if (previous === 'lf-file') return 'log-format';
  return previous === 'config' && directive === 'filter' ? 'configuration' : undefined;
}

/** `-f` brings in an ACL's patterns. */
function isFileOption(word: string): boolean {
  return FILE_OPTIONS.has(word) || word.startsWith('-f');
}

/** The files of converters such as `map(…)`, whose arguments have quoting of their own. */
export function pathsInExpression(text: string): NamedPath[] {
  if (!text.includes('(')) return [];
  return [...text.replace(/["'\\]/g, '').matchAll(FILE_CONVERTER)].flatMap(([, map, keys]) =>
    (map ?? keys ?? '').split(/[,)]/).map((path) => ({ path })),
  );
}
