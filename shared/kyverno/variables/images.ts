import { isRecord, ownValue } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { templateOf } from '../../pods/pod-view.ts';
import { search } from '../jmespath/query.ts';
import type { ImageExtractor, Rule } from '../model/policy.ts';
import { type Fields, RuleError } from '../model/result.ts';
import { type ImageInfo, imageInfo } from '../values/image-info.ts';

export interface FoundImage {
  /** Such as `containers`. */
  readonly list: string;
  /** Such as the container's name. */
  readonly key: string;
  /** The keys that lead to the reference. */
  readonly path: readonly string[];
  readonly info: ImageInfo & { readonly jsonPointer: string };
}

/** The images of a Pod or a workload, or those that a rule's extractors find in its kind. */
export function imagesIn(object: Fields, extractors?: Rule['imageExtractors']): FoundImage[] {
  const chosen = ownValue(extractors, String(object.kind)) ?? standardExtractors(object);
  return chosen.flatMap((extractor) => {
    const steps = extractor.path.split('/').filter(Boolean);
    const field = extractor.value ?? steps.pop() ?? '';
    return reach(object, steps, []).flatMap((found) => imageAt(found, field, extractor));
  });
}

/** `images`, which is missing where there are none. */
export function imagesVariable(object: Fields, extractors?: Rule['imageExtractors']) {
  const lists: Record<string, [string, ImageInfo][]> = Object.create(null);
  for (const { list, key, info } of imagesIn(object, extractors)) {
    lists[list] ??= [];
    lists[list].push([key, info]);
  }
  const entries = Object.entries(lists).map(([list, found]) => [list, Object.fromEntries(found)]);
  return entries.length > 0 ? (Object.fromEntries(entries) as object) : undefined;
}

function standardExtractors(object: Fields): ImageExtractor[] {
  const found =
    typeof object.apiVersion === 'string' && templateOf(object as Fields & KubernetesObject);
  if (!found) return [];
  return ['initContainers', 'containers', 'ephemeralContainers'].map((name) => ({
    name,
    path: `${found.prefix.replaceAll('.', '/')}spec/${name}/*`,
    key: 'name',
    value: 'image',
  }));
}

interface Reached {
  readonly holder: Fields;
  readonly path: string[];
}

function reach(value: unknown, [step, ...rest]: string[], path: string[]): Reached[] {
  if (typeof value !== 'object' || value === null) return [];
  if (step === undefined) return isRecord(value) ? [{ holder: value, path }] : [];
  const keys = step === '*' ? Object.keys(value) : [step];
  return keys.flatMap((key) => reach(ownValue(value as Fields, key), rest, [...path, key]));
}

function imageAt(
  { holder, path }: Reached,
  field: string,
  extractor: ImageExtractor,
): FoundImage[] {
  const written = ownValue(holder, field);
  if (typeof written !== 'string' || written.trim() === '') return [];
  const jsonPointer = `/${[...path, field].join('/')}`;
  const info = imageInfo(
    extractor.jmesPath ? String(search(extractor.jmesPath, written)) : written,
  );
  if (!info) throw new RuleError(`${jsonPointer} is not an image reference`);
  const key = extractor.key ? String(ownValue(holder, extractor.key)) : jsonPointer;
  const list = extractor.name ?? 'custom';
  return [{ list, key, path: [...path, field], info: { ...info, jsonPointer } }];
}
