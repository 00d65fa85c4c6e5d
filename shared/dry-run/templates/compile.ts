import { Context, Liquid, LiquidError, type Template } from 'liquidjs';
import { regexOf } from '../model/pattern.ts';
import type { Rendering } from '../model/program.ts';
import type { Stores } from '../model/store.ts';
import { Unreachable } from '../model/unreachable.ts';
import type { Sources } from './downloads.ts';
import { type Filter, registerFilters } from './filters.ts';
import { meterOutput } from './output.ts';
import { SESSION, Session } from './session.ts';
import { FailTag, FileTag, RejectTag, renderGlobTag, TemplateRefusal, WarnTag } from './tags.ts';

export interface FileSource {
  readonly template: string;
  /** Applied in order to each line of the result. */
  readonly replace?: readonly { readonly pattern: string; readonly replacement: string }[];
}

/** What `compileTemplates` takes. */
export interface TemplateSources {
  /** File name → its LiquidJS template. */
  readonly files: Readonly<Record<string, FileSource>>;
  /** For `render`, `include` and `render_glob`. */
  readonly snippets?: Readonly<Record<string, string>>;
  readonly filters?: Readonly<Record<string, Filter>>;
}

export type Render = (
  stores: Stores,
  variables?: Readonly<Record<string, unknown>>,
  sources?: Sources,
) => Rendering;

/** Name → what Liquid made of it. */
export interface ParsedTemplates {
  readonly files: ReadonlyMap<string, Template[]>;
  readonly snippets: ReadonlyMap<string, Template[]>;
}

/** Lists every template that does not compile. */
export class CompileError extends Error {
  readonly mistakes: readonly string[];

  constructor(mistakes: readonly string[]) {
    super(mistakes.join('\n'));
    this.mistakes = mistakes;
  }
}

/** Characters and list members that one rendering may make, output included. */
const MEMORY_LIMIT = 32_000_000;

/** Templates see `resources.<store>` and the variables, and can reach no file or network. */
export function compileTemplates(sources: TemplateSources): Render {
  return parseTemplates(sources).render;
}

export function parseTemplates({ files, snippets = {}, filters = {} }: TemplateSources) {
  const parsedSnippets = new Map<string, Template[]>();
  const liquid = createEngine(snippets, parsedSnippets);
  registerFilters(liquid, filters);
  const mistakes: string[] = [];
  const parse = (name: string, source: string) => {
    try {
      return liquid.parse(source.replace(/^\uFEFF/, ''), name);
    } catch (error) {
      mistakes.push((error as Error).message);
      return [];
    }
  };
  for (const name of Object.keys(snippets).sort()) {
    parsedSnippets.set(name, parse(name, snippets[name] ?? ''));
  }
  const parsed = Object.entries(files).map(([name, { template, replace = [] }]) => ({
    name,
    templates: parse(name, template),
    replace,
  }));
  if (mistakes.length > 0) throw new CompileError(mistakes);

  const render: Render = (stores, variables, sources) => {
    const session = new Session(stores, sources);
    const globals = { ...variables, resources: session.resources, [SESSION]: session };
    const root = new Context({}, liquid.options, { globals, sync: true }, { liquid });
    try {
      for (const { name, templates, replace } of parsed) {
        const text: string = liquid.renderSync(templates, root.spawn());
        session.addFile(name, replaceInLines(text, replace, root));
      }
      return session.result();
    } catch (error) {
      const cause = LiquidError.is(error) ? error.originalError : undefined;
      if (cause instanceof Unreachable) throw cause;
      return session.result(describeFailure(cause instanceof TemplateRefusal ? cause : error));
    }
  };
  const templates: ParsedTemplates = {
    files: new Map(parsed.map((file) => [file.name, file.templates])),
    snippets: parsedSnippets,
  };
  return { render, templates };
}

function createEngine(snippets: Readonly<Record<string, string>>, parsed: Map<string, Template[]>) {
  const liquid = new Liquid({
    // With this option, Liquid never looks on the disk.
    templates: Object.assign(Object.create(null), snippets),
    relativeReference: false,
    cache: true,
    strictFilters: true,
    ownPropertyOnly: true,
    memoryLimit: MEMORY_LIMIT,
    timezoneOffset: 0,
  });
  liquid.registerTag('fail', FailTag);
  liquid.registerTag('warn', WarnTag);
  liquid.registerTag('reject', RejectTag);
  liquid.registerTag('file', FileTag);
  liquid.registerTag('render_glob', renderGlobTag(parsed));
  meterOutput(liquid);
  return liquid;
}

function replaceInLines(text: string, steps: FileSource['replace'] = [], context: Context): string {
  return steps.reduce((input, { pattern, replacement }) => {
    const expression = regexOf(pattern, 'g');
    const replace = (line: string) => {
      const replaced = line.replace(expression, replacement);
      context.memoryLimit.use(replaced.length - line.length);
      return replaced;
    };
    return input.split('\n').map(replace).join('\n');
  }, text);
}

function describeFailure(error: unknown): string {
  const { message } = error as Error;
  return message.replace(/^ENOENT: Failed to lookup (".*") in "\."/, 'there is no snippet $1');
}
