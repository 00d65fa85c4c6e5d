import { copyJson, jsonEqual } from '../json/values.ts';
import { isSameKind, type KubernetesObject, kindOf } from '../kubernetes/resource.ts';
import { Job } from '../kubernetes/resources.ts';
import type { MutateContext } from '../policy/context.ts';
import { onlyAddsFields } from './additions.ts';
import {
  describeKeptLabel,
  keysThatUnmatch,
  markKeptLabels,
  restoreLabels,
  SELECTOR_NEEDS_IT,
  selectorOf,
} from './kept-labels.ts';
import { type FoundTemplate, type PodTemplate, templateOf } from './pod-view.ts';
import { removeStaleDefaults } from './stale-defaults.ts';
import { isNoCopier, statedPart } from './stated.ts';

type Context = MutateContext<KubernetesObject, unknown>;
type Edit = (draft: PodTemplate) => void | Promise<void>;

export interface Editor {
  readonly edit: Edit;
  /** The same edit, without its warnings and log lines. */
  readonly tryOut: Edit;
}

/** Edits a workload's template, wherever that cannot start a fight or a rollout. */
export async function editTemplate(context: Context, found: FoundTemplate, editor: Editor) {
  const { object, oldObject, workloadKinds, warn, skip } = context;
  const { template, prefix } = found;
  const stored = oldObject && templateOf(oldObject, workloadKinds)?.template;
  if (jsonEqual(template, stored)) {
    return skip('this update leaves the template alone, and an edit would restart the workload');
  }
  const isFrozen = stored !== undefined && isSameKind(kindOf(object), Job);
  const base = copyJson(template);
  if (stored && !isFrozen) await withdrawDefaults(base, context, editor.tryOut);
  const edited = await editedCopy(base, editor.edit);

  const labels = base.metadata?.labels;
  const kept = keysThatUnmatch(selectorOf(object, workloadKinds), labels, edited.metadata?.labels);
  restoreLabels(edited.metadata ?? {}, labels, kept);
  const isTaken = onlyAddsFields(base, edited);
  const result = isTaken ? edited : copyJson(template);
  markKeptLabels(result, kept);
  // A stored Job's template cannot change. Applying its manifest again may clear a field that a
  // mutator filled in, so an edit is kept only if it restores what is stored.
  if (isFrozen && !onlyAddsFields(result, stored)) return skip("a Job's template cannot change");
  for (const key of kept) warn(describeKeptLabel(`${prefix}metadata`, key, SELECTOR_NEEDS_IT));
  if (!isTaken) skip('the edit changes what the manifest states, so it waits for the Pods');
  Object.assign(template, result);
}

/** So that the update ends as a new object would, and not with defaults that suited the old one. */
async function withdrawDefaults(template: PodTemplate, context: Context, tryOut: Edit) {
  const [earlier, stated] = [context.oldObject, context.object].map((object) => {
    const part = object && statedPart(object, isNoCopier);
    return part && templateOf(part, context.workloadKinds)?.template;
  });
  if (!earlier || !stated || jsonEqual(earlier, stated) || jsonEqual(stated, template)) return;
  try {
    const before = await editedCopy(earlier, tryOut);
    if (jsonEqual(before, earlier) || !onlyAddsFields(earlier, before)) return;
    removeStaleDefaults(template, { stated, before, now: await editedCopy(stated, tryOut) });
  } catch (error) {
    // What is stated may lack a default of the server's that the mutator relies on.
    context.log('kept the stored defaults', { cause: String(error) });
  }
}

async function editedCopy(template: PodTemplate, edit: Edit): Promise<PodTemplate> {
  const draft = { metadata: {}, ...copyJson(template) };
  await edit(draft);
  return jsonEqual(draft.metadata, {}) ? { ...template, spec: draft.spec } : draft;
}
