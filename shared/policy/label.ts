// A folder of YAML is one entry of the config, and holds many policies. Each has a name of its own,
// `<entry>/<key>`, which nobody sees. People know it by its entry and its document's name.
import type { BoundPolicy } from './bind.ts';
import type { Origin } from './declaration.ts';

export interface Label {
  readonly function: string;
  /** Of a policy from a folder. */
  readonly origin?: Origin;
}

export function labelOf({ name, bound }: { name: string; bound: BoundPolicy }): Label {
  const { origin } = bound.declaration;
  return origin ? { function: name.slice(0, name.indexOf('/')), origin } : { function: name };
}

/** As messages and reports show it: `pod-security`, or `existing/require-team`. */
export function titleOf({ function: name, origin }: Label): string {
  return origin ? `${name}/${origin.name}` : name;
}

/** Equal for the policies of one document, and for no others. */
export function identityOf(label: Label): string {
  const { origin } = label;
  return origin ? `${titleOf(label)} ${origin.kind} ${origin.namespace}` : label.function;
}
