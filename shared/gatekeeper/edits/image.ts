/** A tag keeps its leading `:` or `@`. */
export interface ImageParts {
  readonly domain?: string;
  readonly path?: string;
  readonly tag?: string;
}

/** Unlike `parseImage` it fills in no defaults and refuses nothing: what is not assigned stays as written. */
export function splitImage(image: string): Required<ImageParts> {
  const first = image.slice(0, Math.max(image.indexOf('/'), 0));
  const domain = first === 'localhost' || /[.:]/.test(first) ? first : '';
  const rest = domain ? image.slice(domain.length + 1) : image;
  const tagAt = rest.search(/[:@]|$/);
  return { domain, path: rest.slice(0, tagAt), tag: rest.slice(tagAt) };
}

export function withImageParts(image: string, assigned: ImageParts): string {
  const found = splitImage(image);
  const domain = assigned.domain || found.domain;
  return `${domain && `${domain}/`}${assigned.path || found.path}${assigned.tag || found.tag}`;
}
