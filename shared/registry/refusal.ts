/**
 * A registry answered, and the answer rules the image out: access is denied, or the content is too
 * large, malformed or not what its digest says. Whoever names an image can cause these, so a policy
 * should deny. As `Unavailable`, they would admit the image wherever the failure policy is `Ignore`.
 */
export class RegistryRefusal extends Error {
  readonly registryRefusal = true;
}

/** Not `instanceof`: a policy loaded by the CLI carries its own copy of the class. */
export function isRegistryRefusal(error: unknown): error is RegistryRefusal {
  return error instanceof Error && 'registryRefusal' in error;
}
