// `image('nginx').tag()`, which parses a reference, and `image.GetMetadata`, which reads a registry.
import { fail, func, type Library, method, OpaqueType, type Value } from '../../../cel/index.ts';
import { formatImage, type Image, parseImage } from '../../../kubernetes/image.ts';
import { spellingsOf } from './spellings.ts';

/** Rejects with an `EvaluationError` if the registry's answer rules the image out. */
export type ReadImage = (reference: string) => Promise<unknown>;

export const IMAGE_READER = new OpaqueType<ReadImage>('kyverno.imagedata');

const IMAGE = new OpaqueType<Image>('kyverno.image', {
  equals: (left, right) => formatImage(left) === formatImage(right),
});

/** With the tag that is implied where there is neither a tag nor a digest. */
export function imageNamed(reference: string): Image {
  const image =
    parseImage(reference) ?? fail(`${JSON.stringify(reference)} is not an image reference`);
  return image.digest ? image : { tag: 'latest', ...image };
}

export function partsOf({ registry, repository, tag = '', digest = '' }: Image) {
  // Kyverno's documentation says docker.io, but this is what its policies have to compare with.
  const host = registry === 'docker.io' ? 'index.docker.io' : registry;
  return { registry: host, repository, tag, digest, identifier: digest || tag };
}

export const images: Library = [
  ...['image', 'parseImageReference'].map((name) =>
    func(name, ['string'], IMAGE, ([reference]) => IMAGE.of(imageNamed(reference))),
  ),
  func('isImage', ['string'], 'bool', ([reference]) => parseImage(reference) !== undefined),
  ...(['registry', 'repository', 'tag', 'digest', 'identifier'] as const).map((part) =>
    method(part, [IMAGE], 'string', ([{ value }]) => partsOf(value)[part]),
  ),
  method('containsDigest', [IMAGE], 'bool', ([{ value }]) => value.digest !== undefined),
  ...spellingsOf(
    method('GetMetadata', [IMAGE_READER, 'string'], 'dyn', ([{ value: read }, reference], run) =>
      run.lookup(`image ${reference}`, () => read(reference) as Promise<Value>),
    ),
  ),
];
