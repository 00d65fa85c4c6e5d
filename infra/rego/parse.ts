import { cached } from './cache.ts';
import { errorsOf, type Opa, type OpaError, withFiles } from './opa.ts';
import type { Location, Module } from './syntax.ts';
import type { RegoPlace, RegoProblem, RegoTemplate } from './template.ts';

/** One text of a template. */
export interface Source {
  readonly lib?: number;
  readonly text: string;
}

export interface ParsedSource extends Source {
  readonly module: Module;
}

const IS_V1 = 'this is Rego v1, so add `import rego.v1`, or give its source `version: v1`';

/** The template's own source comes first. */
export function parseTemplate(
  opa: Opa,
  { rego, libs = [], version }: RegoTemplate,
): { sources: ParsedSource[]; problems: RegoProblem[] } {
  const sources: ParsedSource[] = [];
  const problems: RegoProblem[] = [];
  for (const source of [{ text: rego }, ...libs.map((text, lib) => ({ text, lib }))]) {
    const { module, errors = [] } = parse(opa, source.text, version === 'v1');
    if (module) sources.push({ ...source, module });
    const isLater = !module && version !== 'v1' && parse(opa, source.text, true).module;
    for (const { message, location } of errors) {
      problems.push({
        ...placeOf(source, location),
        message: isLater ? `${message}; ${IS_V1}` : message,
      });
    }
  }
  return { sources, problems };
}

function parse(opa: Opa, text: string, isV1: boolean): { module?: Module; errors?: OpaError[] } {
  const args = ['parse', '--format=json', '--json-include=locations,-comments', 'source.rego'];
  if (!isV1) args.push('--v0-compatible');
  const entry = cached([opa.version, args, text], () => {
    const outcome = withFiles({ 'source.rego': text }, (folder) => opa.run(args, folder));
    const result = outcome.succeeded
      ? { module: JSON.parse(outcome.stdout) }
      : { errors: errorsOf(outcome) };
    // Each location quotes its source, which is most of the tree's size.
    const brief = (key: string, value: Location) =>
      key === 'location' ? { row: value.row, col: value.col } : value;
    return Buffer.from(JSON.stringify(result, brief));
  });
  return JSON.parse(entry.toString());
}

export function placeOf({ lib, text }: Source, location?: Location): RegoPlace {
  const lines = text.split('\n');
  // The end of the text is reported as a row past it, and as column 0.
  const row = Math.min(Math.max(location?.row ?? 1, 1), lines.length);
  const column = Math.max(location?.col ?? 1, 1);
  const before = [
    ...lines.slice(0, row - 1),
    [...(lines[row - 1] ?? '')].slice(0, column - 1).join(''),
  ];
  return { ...(lib !== undefined && { lib }), row, column, offset: before.join('\n').length };
}
