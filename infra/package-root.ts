import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file of this package, wherever it is installed. Artifacts are built from these sources. */
export function packagePath(relative: string): string {
  // By name, since this module runs both from infra/ and, compiled, from lib/infra/.
  return join(dirname(createRequire(import.meta.url).resolve('gatehouse/package.json')), relative);
}
