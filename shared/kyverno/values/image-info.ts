import { parseImage } from '../../kubernetes/image.ts';

/** An image as Kyverno's variables show it. Unlike the runtime, it adds no `library/`. */
export interface ImageInfo {
  readonly registry: string;
  readonly name: string;
  readonly path: string;
  readonly tag?: string;
  readonly digest?: string;
  readonly reference: string;
  readonly referenceWithTag: string;
}

export function imageInfo(written: string): ImageInfo | undefined {
  const image = parseImage(written);
  if (!image) return undefined;
  const { registry, repository, digest } = image;
  const isImplied = registry === 'docker.io' && !written.includes(repository);
  const path = isImplied ? repository.replace(/^library\//, '') : repository;
  const tag = image.tag ?? (digest ? undefined : 'latest');
  const referenceWithTag = `${registry}/${path}:${tag ?? ''}`;
  return {
    registry,
    name: path.slice(path.lastIndexOf('/') + 1),
    path,
    ...(tag && { tag }),
    ...(digest && { digest }),
    reference: digest ? `${registry}/${path}@${digest}` : referenceWithTag,
    referenceWithTag,
  };
}
