// A GitOps folder holds much that is no policy, and that is passed over. These are the cases in
// which passing something over could leave a policy out, or run another than the cluster has.
import { isRecord } from '../../shared/json/values.ts';
import { kindOf, type UnknownObject } from '../../shared/kubernetes/resource.ts';
import type { FolderDocument } from '../engines/engine.ts';
import type { Problem } from '../problems.ts';
import { recordIn } from '../yaml/mistakes.ts';
import type { Stray } from './documents.ts';

const STATED_GROUP = /\bapiVersion["']?\s*:\s*["']?([\w.-]+)\//gi;

/** What is not YAML, or not an object, and yet speaks of an engine's API group. */
export function problemsOfStrays(
  strays: readonly Stray[],
  isOwned: (group: string) => boolean,
): Problem[] {
  const statesOwnedGroup = (text: string) =>
    [...text.matchAll(STATED_GROUP)].some(([, group = '']) => isOwned(group));
  const looksLikePolicy = (value: unknown): boolean =>
    Array.isArray(value)
      ? value.some(looksLikePolicy)
      : isRecord(value) &&
        Object.entries(value).some(
          ([key, member]) => typeof member === 'string' && statesOwnedGroup(`${key}: ${member}`),
        );
  return strays
    .filter((stray) =>
      'value' in stray ? looksLikePolicy(stray.value) : statesOwnedGroup(stray.text),
    )
    .map(({ file, line, message }) => ({
      file,
      line,
      message: `${message}; this file may hold a policy, so mend it, render it or put it in params.exclude`,
    }));
}

/** The files are read as they are, so a kustomization that patches a policy has no effect. */
export function kustomizeWarnings(
  found: readonly (FolderDocument | Stray)[],
  policies: readonly FolderDocument[],
): Problem[] {
  const kinds = [...new Set(policies.map(({ object }) => object.kind))];
  const mayPatchPolicy = (patch: Record<string, unknown>) =>
    isRecord(patch.target)
      ? policies.some(({ object }) => mayBeTarget(patch.target, object))
      : kinds.some((kind) => String(patch.patch).includes(kind));
  return found.flatMap((one) => {
    const value = 'object' in one ? one.object : one.value;
    if (!/(^|[\\/])kustomization\.ya?ml$/.test(one.file ?? '') || !isRecord(value)) return [];
    const patches = [value.patches, value.patchesJson6902].flat().filter(isRecord);
    const message =
      'its patches of policies are not applied; point `use` at the output of `kustomize build`';
    return patches.some(mayPatchPolicy) ? { file: one.file, message } : [];
  });
}

/** A part of a target may be absent. One that is a pattern is taken to match, as its selectors are. */
function mayBeTarget(target: unknown, object: UnknownObject): boolean {
  const parts = { ...kindOf(object), name: object.metadata.name };
  return Object.entries(parts).every(([key, found]) => {
    const wanted = recordIn(target)[key];
    return !wanted || wanted === found || /[^\w.-]/.test(String(wanted));
  });
}
