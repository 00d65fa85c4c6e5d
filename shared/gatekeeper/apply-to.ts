import type { GroupVersionKind } from '../kubernetes/resource.ts';

/** Every combination of its lists. It takes no wildcards. */
export interface AppliesTo {
  readonly groups: readonly string[];
  readonly versions: readonly string[];
  readonly kinds: readonly string[];
}

export function appliesTo(entry: AppliesTo, { group, version, kind }: GroupVersionKind): boolean {
  return (
    entry.kinds.includes(kind) && entry.groups.includes(group) && entry.versions.includes(version)
  );
}

export function typesIn({ groups, versions, kinds }: AppliesTo): GroupVersionKind[] {
  return groups.flatMap((group) =>
    versions.flatMap((version) => kinds.map((kind) => ({ group, version, kind }))),
  );
}
