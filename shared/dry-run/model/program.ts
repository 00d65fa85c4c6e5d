import type { KubernetesObject } from '../../kubernetes/resource.ts';
import type { Stores } from './store.ts';

/** File name → content. A name has no folder in it, so that it can be a key of a Secret. */
export type Files = ReadonlyMap<string, string>;

/** A reason why the program could not load its configuration. */
export interface Problem {
  /** The step that found it, such as `render`. */
  readonly phase: string;
  readonly message: string;
  /** Where it is. The lines around it are then shown with the message. */
  readonly at?: { readonly file: string; readonly line: number };
  /** From `check`: it stops nothing, and the requester is told of it whatever the verdict. */
  readonly warning?: boolean;
}

/** A fault that belongs to one object. The rest can be rendered without that object. */
export interface Blame {
  readonly about: KubernetesObject;
  readonly message: string;
  /** Something that the object needs could not be reached, so it has not been judged. */
  readonly outage?: boolean;
}

/** What came of rendering one state of the cluster. */
export interface Rendering {
  readonly files: Files;
  /** Set when rendering stopped, which leaves `files` incomplete. */
  readonly failure?: string;
  readonly warnings?: readonly { readonly about: KubernetesObject; readonly message: string }[];
  /** What was made from Secret values, such as their decoded form. It is kept out of messages. */
  readonly sensitive?: readonly string[];
  /** The objects that `failure` is known to be due to. */
  readonly blamed?: readonly Blame[];
  /** `failure` is due to outages alone. */
  readonly unjudged?: boolean;
  /** The objects for which text was fetched. That can change without any review. */
  readonly fetchedFor?: readonly KubernetesObject[];
  /** Set, with `failure`, while text is missing: call `load`, and render again. */
  readonly waiting?: {
    readonly owners: readonly KubernetesObject[];
    /** Other fetches were put off, although they depend on none of these. */
    readonly isPartial?: boolean;
    load(signal: AbortSignal): Promise<void>;
  };
}

/** The time that is left. A policy's or a job's context is one. */
export interface Budget {
  readonly signal: AbortSignal;
  remainingMs(): number;
}

/** How one program's configuration is made from the cluster's objects, and judged. */
export interface Program {
  /** Interrupted at the deadline, so it has to be synchronous. */
  render(stores: Stores): Rendering;
  /** Quick checks, interrupted likewise. `check` runs only if they find nothing. */
  inspect?(files: Files): readonly Problem[];
  /** Finds nothing but warnings if the program would load these files. */
  check(files: Files, budget: Budget): Promise<readonly Problem[]>;
}

const FILE_NAME = /^\w[\w.-]{0,252}$/;

export const FILE_NAME_RULE =
  'must be up to 253 letters, digits, "_", "." or "-", and start with neither of the last two';

export function isFileName(name: string): boolean {
  return FILE_NAME.test(name);
}

export function sameFiles(left: Files, right: Files): boolean {
  return left.size === right.size && [...left].every(([name, text]) => right.get(name) === text);
}
