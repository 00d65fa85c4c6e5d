import { isRecord } from '../json/values.ts';
import { LAST_APPLIED } from '../kubernetes/names.ts';

/** Returns a value of the same shape, with secrets blanked in every string. */
export type Redactor = <T>(value: T) => T;

/** Anything shorter would match ordinary words, and blanking those gives the value away. */
const SHORTEST_SECRET = 4;

const NOTHING_TO_HIDE: Redactor = (value) => value;

/** Hides the values of whichever of `objects` are Secrets: as stored, decoded and JSON-quoted. */
export function redactorFor(objects: readonly unknown[]): Redactor {
  if (!objects.some(isSecretObject)) return NOTHING_TO_HIDE;
  const secrets = [...new Set(objects.flatMap(secretValuesOf))]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((left, right) => right.length - left.length);
  const redact = (value: unknown): unknown => {
    if (typeof value === 'string') {
      return secrets.reduce((text, secret) => text.replaceAll(secret, '[redacted]'), value);
    }
    if (Array.isArray(value)) return value.map(redact);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, redact(member)]));
  };
  return redact as Redactor;
}

function isSecretObject(object: unknown): object is Record<string, unknown> {
  return isRecord(object) && object.kind === 'Secret';
}

function secretValuesOf(object: unknown): string[] {
  if (!isSecretObject(object)) return [];
  const encoded = stringsIn(object.data);
  const plain = [
    ...encoded.map((value) => Buffer.from(value, 'base64').toString()),
    ...stringsIn(object.stringData),
    ...manifestsIn(object.metadata),
  ];
  return [
    ...encoded,
    ...plain.flatMap((value) => [value.trim(), JSON.stringify(value).slice(1, -1)]),
  ];
}

/** The copy that `kubectl apply` keeps has the values with escapes of its own, so all of it is hidden. */
function manifestsIn(metadata: unknown): string[] {
  const annotations = isRecord(metadata) && metadata.annotations;
  const applied = isRecord(annotations) && annotations[LAST_APPLIED];
  return typeof applied === 'string' ? [applied] : [];
}

function stringsIn(map: unknown): string[] {
  return isRecord(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
}
