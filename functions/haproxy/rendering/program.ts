import type { Budget, Program } from '../../../shared/dry-run/model/program.ts';
import {
  CompileError,
  compileTemplates,
  type FileSource,
  type Render,
} from '../../../shared/dry-run/templates/compile.ts';
import { within } from '../../../shared/dry-run/trial.ts';
import { stringifyJson } from '../../../shared/json/codec.ts';
import type { FileSpec, Spec } from '../api/template-config.ts';
import { readCapabilities } from '../checks/capabilities.ts';
import { check, inspect, MAIN_FILE } from '../checks/check.ts';
import { quote } from '../checks/syntax.ts';

type Variables = Readonly<Record<string, unknown>>;

interface Compiled {
  readonly render: Render;
  readonly mistakes: readonly string[];
}

/** HAProxy, configured by one HAProxyTemplateConfig. */
export interface Haproxy extends Program {
  /** Templates that do not compile. If there are any, every rendering fails. */
  readonly mistakes: readonly string[];
  readonly variables: Variables;
  /** The same templates, with some of `extraContext` replaced. */
  with(extraContext: Variables): Haproxy;
}

export async function loadHaproxy(spec: Spec, budget: Budget): Promise<Haproxy> {
  const capabilities = await readCapabilities(budget.signal);
  const { render, mistakes } = await compileOnce(spec, budget);
  const programWith = (context: Variables): Haproxy => {
    const variables = { ...context, capabilities };
    return {
      mistakes,
      variables,
      render: (stores) => render(stores, variables),
      inspect,
      check,
      with: (extraContext) => programWith({ ...context, ...extraContext }),
    };
  };
  return programWith(spec.templatingSettings?.extraContext ?? {});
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
    const render = compileTemplates({
      files: Object.fromEntries(declared),
      snippets: Object.fromEntries(snippets.map(([name, { template }]) => [name, template])),
      filters: { quote },
    });
    return { render, mistakes: [] };
  } catch (error) {
    if (error instanceof CompileError) return failing(error.mistakes);
    throw error;
  }
}

function failing(mistakes: readonly string[]) {
  return { mistakes, render: () => ({ files: new Map(), failure: mistakes.join('\n') }) };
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
