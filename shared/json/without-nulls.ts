import { isRecord } from './values.ts';

/** Drops null fields, as the API server does. It keeps what is inside the free-form fields `kept`. */
export function withoutNulls(value: unknown, kept: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, kept));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, member]) => member !== null)
      .map(([key, member]) => [key, kept.includes(key) ? member : withoutNulls(member, kept)]),
  );
}
