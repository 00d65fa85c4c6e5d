import { parse } from 'yaml';

/** Kubernetes reads YAML 1.1, where `yes` is true, but keeps dates and `1:30` as texts. */
export const YAML_OPTIONS = {
  version: '1.1',
  // The check for repeated keys is quadratic.
  uniqueKeys: false,
  logLevel: 'error',
  customTags: (tags) =>
    tags.filter(
      (tag) => typeof tag === 'string' || !(tag.tag.endsWith('timestamp') || tag.format === 'TIME'),
    ),
} satisfies Parameters<typeof parse>[2];

/** Its error never quotes the text, which may be a Secret's. */
export function parseYaml(text: string): unknown {
  try {
    return parse(text, YAML_OPTIONS) ?? null;
  } catch {
    throw new SyntaxError('it is not valid YAML');
  }
}
