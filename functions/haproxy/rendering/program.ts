import { cannedWeb, type Web } from '../../../shared/dry-run/http/web.ts';
import type { Budget, Program } from '../../../shared/dry-run/model/program.ts';
import {
  CompileError,
  type FileSource,
  type ParsedTemplates,
  parseTemplates,
  type Render,
} from '../../../shared/dry-run/templates/compile.ts';
import { within } from '../../../shared/dry-run/trial.ts';
import { stringifyJson } from '../../../shared/json/codec.ts';
import type { Allowances, Validator } from '../api/outside.ts';
import type { FileSpec, Spec, ValidationTest } from '../api/template-config.ts';
import { readCapabilities } from '../checks/capabilities.ts';
import { checksFor, MAIN_FILE } from '../checks/check.ts';
import { quote } from '../checks/syntax.ts';

type Variables = Readonly<Record<string, unknown>>;

interface Compiled {
  readonly render: Render;
  readonly templates: ParsedTemplates;
  readonly mistakes: readonly string[];
}

/** HAProxy, configured by one HAProxyTemplateConfig. */
export interface Haproxy extends Program {
  /** Templates that do not compile. If there are any, every rendering fails. */
  readonly mistakes: readonly string[];
  readonly variables: Variables;
  readonly templates: ParsedTemplates;
  /** The same templates with these tests' variables and texts. It contacts nothing. */
  inTest(tests: readonly ValidationTest[]): Haproxy;
}

/** What the params let a configuration reach. */
interface Surroundings {
  readonly web?: Web;
  readonly http?: { readonly bytesPerNamespace: number };
  readonly sandbox?: Allowances;
  readonly validators?: readonly Validator[];
}

const NO_FIXTURE = 'no fixture has this URL; add it to httpResources in spec.validationTests';

export async function loadHaproxy(
  spec: Spec,
  budget: Budget,
  surroundings: Surroundings = {},
): Promise<Haproxy> {
  const capabilities = await readCapabilities(budget.signal);
  const { render, templates, mistakes } = await compileOnce(spec, budget);
  const { sandbox, http } = surroundings;
  const origins = surroundings.web?.origins ?? [];
  const inTemplates = urlsIn({ ...spec, validationTests: undefined });

  function programWith(extraContext: Variables, { web, validators }: Surroundings): Haproxy {
    const variables = { extraContext, ...extraContext, capabilities };
    const ownUrls = new Set([...inTemplates, ...urlsIn(extraContext)]);
    const sources = web && { web, ownUrls, bytesPerNamespace: http?.bytesPerNamespace };
    return {
      mistakes,
      variables,
      templates,
      render: (stores) => render(stores, variables, sources),
      ...checksFor(sandbox, validators),
      inTest(tests) {
        const fixtures = tests.flatMap(({ httpResources = [] }) => httpResources);
        const texts = new Map(fixtures.map(({ url, content }) => [url, content]));
        const context = Object.assign({}, extraContext, ...tests.map((test) => test.extraContext));
        return programWith(context, { web: cannedWeb(origins, texts, NO_FIXTURE) });
      },
    };
  }
  return programWith(spec.templatingSettings?.extraContext ?? {}, surroundings);
}

function urlsIn(value: object): string[] {
  return stringifyJson(value).match(/https?:\/\/[^\s"'\\]+/g) ?? [];
}

/** Kept by the spec's whole text, so it cannot be stale. */
let latest: { source: string; compiled: Compiled } | undefined;

async function compileOnce(spec: Spec, budget: Budget): Promise<Compiled> {
  const source = stringifyJson(spec);
  if (latest?.source === source) return latest.compiled;
  const compiled = await within(budget, () => compile(spec));
  latest = { source, compiled };
  return compiled;
}

function compile(spec: Spec): Compiled {
  const declared = [
    spec.maps,
    spec.files,
    spec.sslCertificates,
    { [MAIN_FILE]: spec.haproxyConfig },
  ]
    .flatMap((group) => Object.entries(group ?? {}))
    .map(([name, file]) => [name, sourceOf(file)] as const);
  const snippets = Object.entries(spec.templateSnippets ?? {});
  const names = declared.map(([name]) => name);
  const repeated = names.filter((name, at) => names.indexOf(name) !== at);
  if (repeated.length > 0) {
    return failing(repeated.map((name) => `two files are called ${name}; rename one`));
  }
  try {
    const parsed = parseTemplates({
      files: Object.fromEntries(declared),
      snippets: Object.fromEntries(snippets.map(([name, { template }]) => [name, template])),
      filters: { quote },
    });
    return { ...parsed, mistakes: [] };
  } catch (error) {
    if (error instanceof CompileError) return failing(error.mistakes);
    throw error;
  }
}

function failing(mistakes: readonly string[]): Compiled {
  const templates = { files: new Map(), snippets: new Map() };
  return {
    mistakes,
    templates,
    render: () => ({ files: new Map(), failure: mistakes.join('\n') }),
  };
}

function sourceOf({ template, postProcessing = [] }: FileSpec): FileSource {
  return {
    template,
    replace: postProcessing.map(({ params }) => ({
      pattern: params.pattern,
      replacement: params.replace,
    })),
  };
}
