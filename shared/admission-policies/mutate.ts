import { type Bindings, Run, toJson, withVariables } from '../cel/index.ts';
import { isRecord, jsonEqual } from '../json/values.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import { applyConfiguration, atomicPaths } from '../merge/apply-configuration.ts';
import { applyJsonPatch, type JsonPatchStep } from '../merge/json-patch.ts';
import { PatchError } from '../merge/patch-error.ts';
import { type MergeSchema, mergeSchemaOf } from '../merge/schema.ts';
import type { CompiledPolicy } from './compile.ts';
import { attempt, bindingsFor, meetsConditions, type Outcome, type Subject } from './evaluate.ts';

export interface MutationOptions {
  /** Gives `params` and a dialect's variables. */
  readonly extra?: Bindings;
  /** Of a custom kind. Without it, all of the kind's own lists are atomic. */
  readonly schema?: MergeSchema;
  /** An apply configuration may set what is atomic, which an API server does not allow. */
  readonly replacesAtomics?: boolean;
  /** Applied after each mutation that changes the object, as an API server's defaults are. */
  settle?(object: KubernetesObject): KubernetesObject;
}

export interface Mutated {
  /** False if a match condition is. */
  readonly matched: boolean;
  /** The subject's own if nothing changed. */
  readonly object: KubernetesObject;
  /** For the policy's `failurePolicy` to decide. A mutation that fails is passed over. */
  readonly errors: readonly string[];
}

/**
 * Runs the match conditions, then each mutation on what the one before it left. It edits nothing:
 * see `replaceContents`. It throws only if a read of the cluster does.
 */
export async function runMutations(
  policy: CompiledPolicy,
  subject: Subject,
  options: MutationOptions = {},
): Promise<Mutated> {
  const given = bindingsFor(policy, subject, options.extra);
  const match = await meetsConditions(policy, given);
  let { object } = subject;
  if ('error' in match) return { matched: true, object, errors: [match.error] };
  if (!match.value) return { matched: false, object, errors: [] };

  const errors: string[] = [];
  for (const { program, isJsonPatch } of policy.mutations) {
    const bindings = withVariables({ ...given, object }, policy.variables);
    const run = new Run();
    const patch = await attempt(program, run, () => toJson(program.evaluate(bindings, run), run));
    const outcome = 'error' in patch ? patch : patched(object, patch.value, isJsonPatch, options);
    if ('error' in outcome) errors.push(outcome.error);
    else if (!jsonEqual(outcome.value, object)) {
      object = options.settle?.(outcome.value) ?? outcome.value;
    }
  }
  return { matched: true, object, errors };
}

function patched(
  object: KubernetesObject,
  patch: unknown,
  isJsonPatch: boolean,
  options: MutationOptions,
): Outcome<KubernetesObject> {
  try {
    const result = isJsonPatch ? withSteps(object, patch) : merged(object, patch, options);
    if (!isRecord(result) || !isRecord(result.metadata)) {
      throw new PatchError('it leaves no object with metadata');
    }
    const { apiVersion, kind } = object;
    return { value: { ...result, apiVersion, kind, metadata: result.metadata } };
  } catch (error) {
    if (!(error instanceof PatchError)) throw error;
    return { error: `${isJsonPatch ? 'JSON Patch' : 'error applying patch'}: ${error.message}` };
  }
}

function withSteps(object: KubernetesObject, patch: unknown): unknown {
  if (!Array.isArray(patch) || !patch.every(isStep)) {
    throw new PatchError('the expression must give a list of JSONPatch, each with op and path');
  }
  return applyJsonPatch(object, patch) ?? object;
}

function isStep(step: unknown): step is JsonPatchStep {
  if (!isRecord(step)) return false;
  return [step.op, step.path, step.from ?? ''].every((part) => typeof part === 'string');
}

function merged(object: KubernetesObject, patch: unknown, options: MutationOptions) {
  if (!isRecord(patch)) throw new PatchError('the expression must give an Object');
  const schema = mergeSchemaOf(object, options.schema);
  const atomics = options.replacesAtomics ? [] : atomicPaths(patch, schema);
  if (atomics.length > 0) {
    throw new PatchError(
      `invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: ${atomics.join(', ')}`,
    );
  }
  return applyConfiguration(object, patch, schema);
}

/** Makes a mutator's draft, or a part of it, equal to `wanted`. */
export function replaceContents(draft: object, wanted: object): void {
  if (draft === wanted) return;
  for (const key of Object.keys(draft)) {
    if (!Object.hasOwn(wanted, key)) Reflect.deleteProperty(draft, key);
  }
  for (const [key, value] of Object.entries(wanted)) {
    Object.defineProperty(draft, key, {
      value,
      writable: true,
      enumerable: true,
      configurable: true,
    });
  }
}
