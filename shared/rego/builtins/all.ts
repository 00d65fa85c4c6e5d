import { COLLECTIONS } from './collections.ts';
import { DOCUMENTS } from './documents.ts';
import { ENCODINGS } from './encodings.ts';
import { GLOB } from './glob.ts';
import { NETWORKS } from './networks.ts';
import { NUMBERS } from './numbers.ts';
import type { Builtin } from './operands.ts';
import { REGEX } from './regex.ts';
import { SEMVER } from './semver.ts';
import { STRINGS } from './strings.ts';
import { TIME } from './time.ts';

const GROUPS = [
  COLLECTIONS,
  DOCUMENTS,
  ENCODINGS,
  GLOB,
  NETWORKS,
  NUMBERS,
  REGEX,
  SEMVER,
  STRINGS,
  TIME,
];

/** The built-ins that a Wasm module leaves to its host, and those that are redirected to it. */
export const HOST_BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  GROUPS.flatMap(Object.entries<Builtin>),
);
