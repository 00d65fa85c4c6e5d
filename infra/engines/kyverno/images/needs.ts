// What the `verifyImages` rules of a policy read: registries, keys in KMS and keys in Secrets.
import type { Permission } from '../../../../shared/cluster/permissions.ts';
import { canonicalPrefix, parseImage } from '../../../../shared/kubernetes/image.ts';
import { Secret } from '../../../../shared/kubernetes/resources.ts';
import type { Verification } from '../../../../shared/kyverno/images/model.ts';
import { secretOf } from '../../../../shared/kyverno/images/signers.ts';
import type { AwsPermission } from '../../../../shared/policy/declaration.ts';
import { signerPermissions } from '../../../../shared/signatures/keys.ts';
import { attestorsOf } from './faults.ts';

const fixed = (text: string) => (text.includes('{{') ? undefined : text);

/** The `host/path` under which all that a pattern matches is, unless even its host has a wildcard. */
export function prefixOf(pattern: string): string | undefined {
  const [literal = ''] = pattern.split(/[*?]/);
  const whole = literal === pattern || /\/.*[:@]/.test(literal);
  const image = whole ? parseImage(literal.replace(/(?<=\/[^:@]*)[:@].*/, '')) : undefined;
  if (image) return `${image.registry}/${image.repository}`;
  const folder = literal.slice(0, literal.lastIndexOf('/') + 1);
  return (
    canonicalPrefix(folder) ??
    (/^[\w-]+\//.test(folder) ? canonicalPrefix(`docker.io/${folder}`) : undefined)
  );
}

/** Those that the rules name. A tenant must not choose where a function connects to. */
export function registriesOf(entries: readonly Verification[]): string[] {
  const named = entries.flatMap((entry) => [
    ...entry.imageReferences,
    ...[entry, ...attestorsOf(entry)].flatMap(
      ({ repository }) => repository?.replace(/\{\{.*/s, '*') ?? [],
    ),
  ]);
  return named.flatMap((pattern) => prefixOf(pattern) ?? []);
}

export function keyAccessOf(entries: readonly Verification[]): Permission[] {
  return entries.flatMap(attestorsOf).flatMap(({ keys }) => {
    const secret = keys && secretOf(keys);
    if (!secret) return [];
    const name = fixed(secret.name);
    const names = name === undefined ? undefined : [name];
    return { resource: Secret, verbs: ['get'], namespace: fixed(secret.namespace), names };
  });
}

export function keyPermissionsOf(entries: readonly Verification[]): AwsPermission[] {
  return signerPermissions(
    entries
      .flatMap(attestorsOf)
      .map(({ keys }) => ({ type: 'key', key: (keys?.kms ?? keys?.publicKeys ?? '').trim() })),
  );
}
