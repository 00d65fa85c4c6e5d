import type { Demand } from '../../../signatures/demand.ts';
import type { CelPolicy } from '../policy.ts';

/** Stands for the text that one of the policy's `inputs` gives, between two fixed texts. */
export interface Computed {
  readonly input: string;
  readonly around?: readonly [string, string];
}

/** Any text in it may be computed. */
export type Template<T> = T extends string
  ? T | Computed
  : T extends object
    ? { readonly [Key in keyof T]: Template<T[Key]> }
    : T;

/** An in-toto statement of a predicate type, or a signed artifact that refers to the image. */
export type Attestation = { readonly intoto: string } | { readonly referrer: string };

export interface ImagePolicy extends CelPolicy {
  /** `matchImageReferences`: RE2 for each glob, and the input of each expression. None matches all. */
  readonly patterns: readonly string[];
  readonly conditions: readonly string[];
  /** By a name under `images`, the input that lists them. */
  readonly extractors: Readonly<Record<string, string>>;
  readonly attestors: Readonly<Record<string, Template<Demand>>>;
  readonly attestations: Readonly<Record<string, Attestation>>;
  readonly mutateDigest: boolean;
  readonly verifyDigest: boolean;
  readonly required: boolean;
  /** A mutator is deployed for `mutateDigest`, as one is only for a policy that denies. */
  readonly pins: boolean;
}
