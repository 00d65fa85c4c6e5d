import type { Builtin } from './operands.ts';
import { STRINGS } from './strings.ts';

/** The built-ins that a Wasm module leaves to its host. */
export const HOST_BUILTINS: ReadonlyMap<string, Builtin> = new Map(Object.entries({ ...STRINGS }));

/**
 * Those that `opa` would compile into the module, where their results are not its interpreter's.
 * The compiler calls each by a name with the prefix, which leaves it to the host.
 */
export const REPLACED: ReadonlySet<string> = new Set([]);
export const REPLACEMENT_PREFIX = 'gatehouse_host.';
