// What all kinds of policy go through at load.
import { problemsOf } from '../../../../shared/admission-policies/check.ts';
import { compilePolicy, type Dialect } from '../../../../shared/admission-policies/compile.ts';
import type {
  Expressions,
  NamedExpression,
} from '../../../../shared/admission-policies/expressions.ts';
import type { MatchResources } from '../../../../shared/admission-policies/resource-rules.ts';
import type { Program } from '../../../../shared/cel/index.ts';
import { isRecord } from '../../../../shared/json/values.ts';
import type { Action } from '../../../../shared/kyverno/cel/apply.ts';
import { sourceOf } from '../../../../shared/kyverno/cel/compiled.ts';
import type { CelPolicy } from '../../../../shared/kyverno/cel/policy.ts';
import type { LoadedGenerator } from '../../../../shared/kyverno/generate/module.ts';
import type { Folder, FolderDocument } from '../../engine.ts';
import type { Exceptions } from './exceptions.ts';
import { type Needs, needsOf } from './needs.ts';
import type { Member } from './parts.ts';
import { type Problem, refuseAll } from './problems.ts';

export interface Source {
  readonly folder: Folder;
  readonly document: FolderDocument;
  readonly exceptions: Exceptions;
}

export interface ReadPolicy {
  readonly policy: CelPolicy;
  /** For a test, which contacts no registry. */
  readonly action: Action;
  readonly members: readonly Member[];
  readonly generator?: LoadedGenerator;
}

export interface Input extends NamedExpression {
  readonly path: Problem['path'];
  /** The expression is not the text at `path`, but was made from it. */
  readonly isDerived?: boolean;
}

export interface Written {
  readonly matchConstraints?: MatchResources;
  readonly isJson?: boolean;
  readonly failurePolicy?: 'Fail' | 'Ignore';
  readonly expressions: Expressions;
  readonly inputs?: readonly Input[];
  readonly dialect: Dialect;
}

export interface Checked {
  readonly policy: CelPolicy;
  readonly needs: Needs;
  /** Its own and its exceptions'. */
  readonly programs: readonly Program[];
}

/** `undefined` once the folder has been told what cannot be honoured. */
export function checkPolicy(
  { folder, document, exceptions: all }: Source,
  written: Written,
): Checked | undefined {
  const { matchConstraints, isJson, expressions, inputs = [], dialect } = written;
  const { kind, metadata } = document.object;
  const { name = '' } = metadata;
  const isNamespaced = kind.startsWith('Namespaced');
  if (isNamespaced && !metadata.namespace) {
    folder.warn(document, 'it has no namespace, so it applies in default; state one');
  }
  const namespace = isNamespaced ? metadata.namespace || 'default' : undefined;
  const source = sourceOf({ expressions, inputs });
  const problems = problemsOf(source, dialect).map((problem) => relocated(problem, written));
  if (!isJson && !matchConstraints?.resourceRules?.length) {
    problems.push({ path: ['matchConstraints'], message: 'needs resourceRules' });
  }
  if (refuseAll(folder, document, problems)) return undefined;

  const exceptions = all.get(`${kind}/${name}`) ?? [];
  const programs = [source, ...exceptions].flatMap((one) => compilePolicy(one, dialect).programs);
  const needs = needsOf(programs, folder, namespace);
  const unmet = needs.problems.map(({ program, ...problem }) => ({
    ...problem,
    ...spotOf(program, document),
  }));
  if (refuseAll(folder, document, unmet)) return undefined;
  const policy = {
    origin: { kind, name, ...(namespace && { namespace }) },
    match: isJson ? undefined : matchConstraints && confined(matchConstraints, namespace),
    expressions,
    inputs: inputs.map(({ name, expression }) => ({ name, expression })),
    exceptions,
    ...(written.failurePolicy === 'Ignore' && { ignoresErrors: true }),
    globalEntries: needs.globalEntries,
  };
  return { policy, needs, programs };
}

/** Inputs are compiled after the variables, but are written elsewhere. */
function relocated(problem: Problem, { expressions, inputs }: Written): Problem {
  const [list, at] = problem.path;
  const input = list === 'variables' && inputs?.[Number(at) - (expressions.variables?.length ?? 0)];
  return input
    ? { ...problem, path: input.path, offset: input.isDerived ? undefined : problem.offset }
    : problem;
}

/** Where the document has a program's text. That of a template or an exception is not in it. */
export function spotOf({ expression }: Program, { object }: FolderDocument) {
  function pathIn(value: unknown): Problem['path'] | undefined {
    if (value === expression) return [];
    const members = Array.isArray(value)
      ? [...value.entries()]
      : Object.entries(isRecord(value) ? value : {});
    for (const [key, member] of members) {
      const below = pathIn(member);
      if (below) return [key, ...below];
    }
    return undefined;
  }
  const path = pathIn(object.spec);
  return path ? { path } : { path: [], offset: undefined };
}

function confined(match: MatchResources, namespace: string | undefined): MatchResources {
  if (namespace === undefined) return match;
  const own = { key: 'kubernetes.io/metadata.name', operator: 'In', values: [namespace] };
  const { namespaceSelector: selector, resourceRules = [] } = match;
  return {
    ...match,
    namespaceSelector: {
      ...selector,
      matchExpressions: [...(selector?.matchExpressions ?? []), own],
    },
    resourceRules: resourceRules.map((rule) => ({
      ...rule,
      scope: rule.scope === 'Cluster' ? rule.scope : 'Namespaced',
    })),
  };
}
