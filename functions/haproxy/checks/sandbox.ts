import { posix } from 'node:path';
import type { Files, Problem } from '../../../shared/dry-run/model/program.ts';
import { type NamedPath, pathsIn, pathsInExpression, wordSet } from './named-paths.ts';
import { type Line, parseLines } from './syntax.ts';

type Place = NonNullable<Problem['at']>;

const RUNS_CODE = wordSet(`
  external-check module-load module-path program ssl-engine ssl-passphrase-cmd ssl-provider-path`);

/** Absolute, also after a prefix such as `unix@`, or climbing. */
const OUTSIDE = /^(?:[\w+]+@)*\/|(?:^|[/@])\.\.(?:\/|$)/;

/** HAProxy versions differ on where a line with one of these ends, or a word in it. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is refused
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f]|\r(?!\n)/;

/**
 * What would make `haproxy -c` run code, or touch a file that was not rendered. It looks into the
 * branches of `.if` that HAProxy would skip, and into rendered files that name further files.
 */
export function sandboxProblems(files: Files, main: string, lines: readonly Line[]): Problem[] {
  const problems: Problem[] = [];
  const visited = new Set([`configuration ${main}`]);
  const refuse = (at: Place, message: string) => problems.push({ phase: 'sandbox', message, at });

  function follow({ path, holds }: NamedPath, at: Place): void {
    if (OUTSIDE.test(path)) {
      const remedy =
        'render the file and give its bare name, or have the operator list it in params.sandbox.paths';
      refuse(at, `${JSON.stringify(path)} is outside the configuration's directory; ${remedy}`);
    }
    if (!holds) return;
    const file = posix.normalize(path);
    const text = files.get(file);
    if (text === undefined || visited.has(`${holds} ${file}`)) return;
    visited.add(`${holds} ${file}`);
    if (holds === 'configuration') scanConfiguration(file, parseLines(text));
    else scanText(file, text, holds === 'crt-list' ? pathsInCrtList : pathsInExpression);
  }

  function scanText(file: string, text: string, pathsOf: (line: string) => NamedPath[]): void {
    for (const [at, line] of text.split('\n').entries()) {
      for (const path of pathsOf(line)) follow(path, { file, line: at + 1 });
    }
  }

  function scanConfiguration(file: string, parsed: readonly Line[]): void {
    const text = files.get(file) ?? '';
    const control = text.search(CONTROL);
    if (control >= 0) {
      const line = text.slice(0, control).split('\n').length;
      refuse({ file, line }, 'the line holds a control character; pass values through `quote`');
    }
    for (const line of parsed.map(withoutModifier)) {
      const at = { file, line: line.number };
      const reason = reasonToRefuse(line);
      if (reason) refuse(at, reason);
      else for (const path of pathsIn(line.words)) follow(path, at);
    }
  }

  scanConfiguration(main, lines);
  return problems;
}

/** HAProxy objects to `no lua-load`, and then carries out the directive all the same. */
function withoutModifier(line: Line): Line {
  const [first] = line.words;
  return first === 'no' || first === 'default' ? { ...line, words: line.words.slice(1) } : line;
}

function reasonToRefuse({ words: [directive = '', second], hasVariable }: Line) {
  // A variable can spell any keyword or path, and would have another value where HAProxy runs.
  if (hasVariable || directive === 'setenv' || directive === 'presetenv') {
    return 'the check has only the environment variables in params.sandbox.variables, and sets none; list it there, or escape the $ with `quote`';
  }
  if (directive.startsWith('lua-'))
    return `${directive} loads Lua, which would run here; remove it`;
  if (RUNS_CODE.has(directive)) return `${directive} runs code from outside HAProxy; remove it`;
  if (directive === 'filter' && /^open(tracing|telemetry)$/.test(second ?? '')) {
    return `filter ${second} loads a plugin; remove it`;
  }
  if (directive === 'default-path' && second === 'parent') {
    return "default-path parent is outside the configuration's directory; use default-path config";
  }
  return undefined;
}

function pathsInCrtList(line: string): NamedPath[] {
  return line.startsWith('#') ? [] : line.split(/[\s[\]]+/).map((path) => ({ path }));
}
