import { readFileSync } from 'node:fs';

export const SIDE_FILE_PREFIX = 'side-';

/** Where a module's side file is in its function's artifact. Any name makes one file name. */
export function sideFileName(module: number, name: string): string {
  return `${SIDE_FILE_PREFIX}${module}-${Buffer.from(name).toString('base64url')}`;
}

/** In an artifact, this module is part of `index.mjs`, and the side files lie beside that. */
export function readSideFile(module: number, name: string): Uint8Array {
  return readFileSync(new URL(sideFileName(module, name), import.meta.url));
}
