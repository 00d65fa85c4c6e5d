// `mutateDigest`. Under autogen only the Pods are pinned: a GitOps tool would undo a digest in a template.
import { copyJson } from '../../../json/values.ts';
import { parseImage } from '../../../kubernetes/image.ts';
import { changedImages, podOf } from '../../../pods/pod-view.ts';
import type { RegistryClient } from '../../../registry/client.ts';
import { isRegistryRefusal } from '../../../registry/refusal.ts';
import type { Action, Matched } from '../apply.ts';
import { isTemplateFixed } from '../autogen.ts';
import { type CelResult, errorResult, PASSED } from '../policy.ts';
import { coveredImages, MOST_IMAGES } from './covered.ts';
import { IMAGE_CEL } from './dialect.ts';
import type { ImagePolicy } from './policy.ts';

export function pinning(policy: ImagePolicy, client: RegistryClient, signal: AbortSignal): Action {
  async function digestOf(reference: string): Promise<string | undefined> {
    const image = parseImage(reference);
    try {
      return image && !image.digest ? await client.digestOf(image, signal) : undefined;
    } catch (error) {
      // A tag that stays is the validator's to explain.
      if (isRegistryRefusal(error)) return undefined;
      throw error;
    }
  }

  async function run(matched: Matched): Promise<CelResult> {
    const { subject, controller } = matched;
    if (controller || isTemplateFixed(subject)) return PASSED;
    const lists = await coveredImages(policy, matched);
    if ('error' in lists) return errorResult(lists.error);
    const covered = new Set(Object.values(lists.value).flat());
    const patched = copyJson(subject.object);
    const pod = podOf(patched);
    if (!pod || covered.size > MOST_IMAGES) return PASSED;
    const uses = changedImages(pod, subject.oldObject).filter(({ reference }) =>
      covered.has(reference),
    );
    const pin = async (reference: string) => {
      const digest = await digestOf(reference);
      for (const use of digest ? uses : []) {
        if (use.reference === reference) use.replace(`${reference}@${digest}`);
      }
    };
    await Promise.all([...new Set(uses.map(({ reference }) => reference))].map(pin));
    return { ...PASSED, patched };
  }

  return { dialect: IMAGE_CEL, run };
}
