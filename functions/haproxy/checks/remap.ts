// Makes the copy of a configuration that is checked. The sandbox then judges that copy as strictly
// as ever, and HAProxy is given no other, so a mistake here cannot let anything out.
import { posix } from 'node:path';
import { type Files, isFileName } from '../../../shared/dry-run/model/program.ts';
import { ownValue } from '../../../shared/json/values.ts';
import type { Allowances } from '../api/outside.ts';
import { pathsAt } from './named-paths.ts';
import { standInFor } from './stand-ins.ts';
import { expandVariables, mapWords, parseLines } from './syntax.ts';

/** Options whose relative paths start from a directory that a directive has set. */
const BASE_OF = new Map([
  ['crt', 'crt-base'],
  ['ca-file', 'ca-base'],
  ['ca-verify-file', 'ca-base'],
  ['crl-file', 'ca-base'],
]);

/** Which word is an address. There, only its leading slash makes a path a socket. */
const ADDRESS_AT = new Map(
  Object.entries({ bind: 1, 'dgram-bind': 1, log: 1, nameserver: 2, peer: 2, server: 2, stats: 2 }),
);

const ABSOLUTE = /^((?:[\w+]+@)*)(\/.*)$/s;

const withoutSlash = (path: string) => path.replace(/\/$/, '');

/** Every line keeps its number, so a fault is shown in the lines as they were written. */
export class Remapping {
  readonly files: Map<string, string>;
  readonly #rendered: Files;
  readonly #allowed: Allowances;
  readonly #bases = new Map<string, string>();
  readonly #crtLists = new Set<string>();
  readonly #pathOfStandIn = new Map<string, string>();

  constructor(rendered: Files, main: string, allowed: Allowances) {
    this.files = new Map(rendered);
    this.#rendered = rendered;
    this.#allowed = allowed;
    this.#rewrite(main, (line) => this.#configurationLine(line));
    for (const list of this.#crtLists) this.#rewrite(list, (line) => this.#crtListLine(line));
  }

  /** Puts the paths back into what was said about the copy. */
  restore(message: string): string {
    return message.replace(/\b_[\w.-]*\w/g, (name) => this.#pathOfStandIn.get(name) ?? name);
  }

  #rewrite(file: string, change: (line: string) => string): void {
    const text = this.files.get(file);
    if (text !== undefined) this.files.set(file, text.split('\n').map(change).join('\n'));
  }

  #configurationLine(written: string): string {
    if (!/[/$]|crt|-file|defined|presetenv/.test(written)) return written;
    const lookUp = (name: string) => ownValue(this.#allowed.variables, name)?.toString();
    const source = expandVariables(written, lookUp);
    const words = parseLines(source)[0]?.words ?? [];
    const [directive = '', second = ''] = words;
    if (directive === 'presetenv' && words.length === 3 && lookUp(second) !== undefined) return '';
    if (directive === '.if' || directive === '.elif') {
      const isSet = (call: string, name: string) => (lookUp(name) === undefined ? call : '1');
      return source.replace(/\bdefined\((\w+)\)/g, isSet);
    }
    if ([...BASE_OF.values()].includes(directive) && this.#isKnown(second)) {
      this.#bases.set(directive, second);
      return mapWords(source, (word, at) => (at === 1 ? '.' : word));
    }
    return mapWords(source, (word, at) => this.#word(word, words, at));
  }

  #word(word: string, words: readonly string[], at: number): string {
    const [directive = '', previous = ''] = [words[0], words[at - 1]];
    return pathsAt(words, at).reduce((text, { path, holds }) => {
      const [, prefix = '', absolute] = ABSOLUTE.exec(path) ?? [];
      const isSocket = absolute && !prefix && ADDRESS_AT.get(directive) === at;
      const local = this.#local(absolute ?? path, directive, previous);
      if (holds === 'crt-list') this.#crtLists.add(posix.normalize(local));
      const family = isSocket && local !== absolute ? 'unix@' : prefix;
      return text.replace(path, () => `${family}${local}`);
    }, word);
  }

  /** A line is a certificate, then options in brackets, then host names. */
  #crtListLine(line: string): string {
    if (line.startsWith('#')) return line;
    let previous = 'crt';
    return line.replace(/[^\s[\]]+/g, (word) => {
      const local = BASE_OF.has(previous) ? this.#local(word, '', previous) : word;
      previous = word;
      return local;
    });
  }

  /** What the check uses for a path. One that is not listed stays outside, and is refused. */
  #local(named: string, directive: string, previous: string): string {
    const base = this.#bases.get(BASE_OF.get(previous) ?? '');
    const path = base && !/^[/@]/.test(named) ? `${withoutSlash(base)}/${named}` : named;
    const name = path.replace(/[^\w.-]/g, '_');
    const mounted = this.#inMount(path);
    if (mounted) return mounted;
    if (!this.#isKnown(path) || !isFileName(name) || this.#rendered.has(name)) return path;
    this.files.set(name, this.files.get(name) || standInFor(directive, previous));
    this.#pathOfStandIn.set(name, path);
    return name;
  }

  #inMount(path: string): string | undefined {
    const { mountPath } = this.#allowed;
    if (!mountPath || !isPlain(path) || !isWithin(withoutSlash(mountPath), path)) return undefined;
    return posix.relative(mountPath, path) || '.';
  }

  #isKnown(path: string): boolean {
    const covers = (listed: string) =>
      listed.endsWith('/*')
        ? isWithin(listed.slice(0, -2), path)
        : withoutSlash(listed) === withoutSlash(path);
    return isPlain(path) && (this.#allowed.paths.some(covers) || Boolean(this.#inMount(path)));
  }
}

const isPlain = (path: string) => !path.split('/').includes('..');
const isWithin = (directory: string, path: string) => `${path}/`.startsWith(`${directory}/`);
