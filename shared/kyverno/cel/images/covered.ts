// The variable `images`: those of a request that the policy covers, by list.
import { RE2JS } from 're2js';
import type { Outcome } from '../../../admission-policies/evaluate.ts';
import { type Bindings, EvaluationError, fail, Run, withVariables } from '../../../cel/index.ts';
import { formatImage, parseImage } from '../../../kubernetes/image.ts';
import type { KubernetesObject } from '../../../kubernetes/resource.ts';
import { isPlaceholderImage } from '../../../pods/placeholders.ts';
import { podOf } from '../../../pods/pod-view.ts';
import { remembered } from '../../values/remember.ts';
import type { Matched } from '../apply.ts';
import { imageNamed, partsOf } from '../libraries/images.ts';
import type { ImagePolicy } from './policy.ts';

export type ImageLists = Readonly<Record<string, readonly string[]>>;

/** Each costs several calls. Without a limit, a Pod could run the function out of time at will. */
export const MOST_IMAGES = 50;

const compiled = remembered((pattern) => RE2JS.compile(pattern));

export function evaluateInput(
  { compiled, bindings }: Matched,
  name: string,
  run: Run,
  more?: Bindings,
) {
  const all = { ...withVariables(bindings, compiled.variables), ...more };
  return compiled.inputs.get(name)?.evaluate(all, run) ?? null;
}

export async function coveredImages(
  policy: ImagePolicy,
  matched: Matched,
): Promise<Outcome<ImageLists>> {
  const run = new Run();
  const extracted = ([name, input]: [string, string]) => {
    const found = evaluateInput(matched, input, run);
    const isList = Array.isArray(found) && found.every((item) => typeof item === 'string');
    return [
      name,
      isList ? (found as string[]) : fail(`images.${name} must be a list of strings`),
    ] as const;
  };
  const lists = () => {
    const { object } = matched.controller ?? matched.subject;
    const all = [
      ...(policy.match ? listsOf(object) : []),
      ...Object.entries(policy.extractors).map(extracted),
    ];
    return Object.fromEntries(
      all.map(([name, list]) => [name, list.filter((one) => covers(policy, matched, one, run))]),
    );
  };
  try {
    return { value: await run.settle(lists) };
  } catch (error) {
    if (error instanceof EvaluationError)
      return { error: `its images cannot be listed: ${error.message}` };
    throw error;
  }
}

function listsOf(object: KubernetesObject) {
  const containers = podOf(object)?.containers ?? [];
  return ['containers', 'initContainers', 'ephemeralContainers'].map((name) => {
    const images = containers
      .filter(({ list }) => list === name)
      .map(({ container }) => container.image ?? '');
    return [name, images.filter((image) => !isPlaceholderImage(image, object))] as const;
  });
}

function covers(
  { patterns, conditions }: ImagePolicy,
  matched: Matched,
  reference: string,
  run: Run,
) {
  if (patterns.length + conditions.length === 0) return true;
  const parsed = parseImage(reference);
  // In full too, so that another spelling of the same image does not get past a glob.
  const spellings = parsed
    ? [reference, formatImage(imageNamed(reference)), formatImage(parsed)]
    : [reference];
  if (patterns.some((pattern) => spellings.some((text) => compiled(pattern).matches(text))))
    return true;
  const image = parsed && partsOf(imageNamed(reference));
  return conditions.some((input) => {
    const holds = evaluateInput(matched, input, run, { ref: reference, image });
    return typeof holds === 'boolean' ? holds : fail(`${input} must evaluate to bool`);
  });
}
