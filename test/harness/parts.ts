import { describe, inject } from 'vitest';

/** A suite that needs real programs. Outside CI it is left out, with a notice, if one is missing. */
export function describeWith(parts, name, suite) {
  const foreign = parts.filter((part) => !inject('soughtParts')?.includes(part));
  if (foreign.length > 0) {
    throw new Error(
      `this file's tier runs without ${foreign.join(', ')}; name the file *.integration.test.ts`,
    );
  }
  describe.skipIf(parts.some((part) => inject('missingParts').includes(part)))(name, suite);
}

export function programPath(name) {
  return inject('programs')[name];
}
