import { buildWasm } from './build.ts';
import { type Capabilities, capabilitiesOf } from './capabilities.ts';
import { type IsolatedSource, isolate } from './isolate.ts';
import { findOpa, type Opa, type OpaError } from './opa.ts';
import { type ParsedSource, parseTemplate, placeOf } from './parse.ts';
import { NO_READS, readsOf } from './reads.ts';
import { sideFilesOf } from './side-files.ts';
import { namesOf, type Rule } from './syntax.ts';
import type { CompiledRego, RegoProblem, RegoTemplate } from './template.ts';

/** A template on its way through the compiler. */
interface Unit {
  readonly entrypoint: string;
  readonly sources: readonly ParsedSource[];
  readonly modules: readonly (IsolatedSource & { name: string; isV1: boolean })[];
  readonly problems: RegoProblem[];
}

/**
 * Compiles the templates of a function into one Wasm module. What is wrong with a template comes
 * back as its problems. It throws only if `opa` is missing or fails, and needs none for no templates.
 */
export function compileRego(templates: readonly RegoTemplate[]): CompiledRego {
  if (templates.length === 0) return { templates: [], files: new Map() };
  const opa = findOpa();
  const units = templates.map((template, index) => prepare(opa, template, `template_${index}`));
  const wasm = buildSoundUnits(opa, capabilitiesOf(opa), units);
  return {
    templates: units.map(({ entrypoint, sources, problems }) => ({
      entrypoint,
      problems,
      reads: problems.length > 0 ? NO_READS : readsOf(sources),
    })),
    files: wasm ? sideFilesOf(wasm) : new Map(),
  };
}

function prepare(opa: Opa, template: RegoTemplate, root: string): Unit {
  const { sources, problems } = parseTemplate(opa, template);
  const [main] = sources;
  if (!main || problems.length > 0) return { entrypoint: root, sources, modules: [], problems };
  const isV1 = template.version === 'v1';
  const modules = isolate(sources, root).map((each, at) => ({
    ...each,
    isV1,
    name: `${root}.${at}.rego`,
  }));
  problems.push(...modules.flatMap((module) => module.problems));
  const isViolation = ({ head }: Rule) => namesOf(head.ref).join('.') === 'violation' && !head.args;
  if (!main.module.rules?.some(isViolation)) {
    problems.push({ ...placeOf(main), message: 'it has no rule named violation' });
  }
  const path = [root, ...namesOf(main.module.package.path).slice(1), 'violation'];
  return { entrypoint: path.map(encodeURIComponent).join('/'), sources, modules, problems };
}

/** The compiler stops at the first stage with errors, so it runs again without their templates. */
function buildSoundUnits(opa: Opa, capabilities: Capabilities, all: Unit[]): Buffer | undefined {
  const units = all.filter(({ problems }) => problems.length === 0);
  if (units.length === 0) return undefined;
  const { wasm, errors } = buildWasm(opa, {
    modules: units.flatMap(({ modules }) => modules),
    entrypoints: units.map(({ entrypoint }) => entrypoint),
    capabilities: capabilities.json,
  });
  if (wasm) return wasm;
  const placed = errors.filter((error) => blame(units, error, capabilities));
  if (placed.length === 0) blameByTrial(opa, capabilities, units, errors);
  return buildSoundUnits(opa, capabilities, units);
}

function blame(units: Unit[], { message, location }: OpaError, { lacking }: Capabilities): boolean {
  for (const { modules, problems } of units) {
    const module = modules.find(({ name }) => location?.file.endsWith(name));
    if (!module) continue;
    const name = /^undefined function (\S+)$/.exec(message)?.[1] ?? '';
    const reason = lacking.has(name) ? `the built-in ${name} is not supported` : message;
    problems.push(module.traceBack(reason, location));
    return true;
  }
  return false;
}

/** An error of the Wasm back end names no file. */
function blameByTrial(
  opa: Opa,
  capabilities: Capabilities,
  units: Unit[],
  errors: readonly OpaError[],
): void {
  const message = `opa could not compile it: ${errors.map((error) => error.message).join('; ')}`;
  const [only] = units;
  if (units.length > 1) for (const unit of units) buildSoundUnits(opa, capabilities, [unit]);
  else if (only?.modules[0]) only.problems.push(only.modules[0].traceBack(message));
  if (units.every(({ problems }) => problems.length === 0)) throw new Error(message);
}
