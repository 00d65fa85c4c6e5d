/** A patch does not fit its object. The message names paths, and never a value. */
export class PatchError extends Error {}
