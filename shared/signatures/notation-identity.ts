import type { X509Certificate } from 'node:crypto';
import { ownValue } from '../json/values.ts';

export const SIGNING_PROFILE =
  /^arn:[-a-z]+:signer:[-a-z0-9]+:\d{12}:\/signing-profiles\/\w+(\/[A-Za-z0-9]+)?$/;

/** The attributes in `x509.subject: C=US, ST=WA, O=Acme`, if it has those three and each once. */
export function attributesIn(identity: string): Map<string, string> | undefined {
  const [, name] = /^x509\.subject:(.*)$/.exec(identity) ?? [];
  const parts = name?.match(/(?:\\.|[^,\\])+/g) ?? [];
  const attributes = new Map(
    parts.flatMap((part) => {
      const [, type, value] = /^ *([A-Za-z]+) *=(.+)$/.exec(part) ?? [];
      if (!type || !value) return [];
      return [[type === 'S' ? 'ST' : type, value.trim().replace(/\\(.)/g, '$1')] as const];
    }),
  );
  const isWhole = ['C', 'ST', 'O'].every((type) => attributes.has(type));
  return isWhole && attributes.size === parts.length ? attributes : undefined;
}

/** Each attribute that the identity states must be the certificate's only one of that type. */
export function hasSubject(leaf: X509Certificate, identity: string): boolean {
  const subject: Record<string, unknown> = { ...leaf.toLegacyObject().subject };
  const wanted = attributesIn(identity);
  return Boolean(wanted && [...wanted].every(([type, value]) => ownValue(subject, type) === value));
}

/** A profile's ARN stands for all its versions, and a version's for that one. */
export function isOfProfile(version: string, identity: string): boolean {
  return (
    SIGNING_PROFILE.test(identity) && [version, version.replace(/\/[^/]*$/, '')].includes(identity)
  );
}
