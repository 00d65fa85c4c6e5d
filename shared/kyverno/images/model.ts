// An entry of `verifyImages`, after the loader has moved its deprecated fields to their new places.
import type { Rule } from '../model/policy.ts';
import type { Conditions } from '../model/rule-bodies.ts';

export interface Logs {
  readonly rekor?: {
    readonly url?: string;
    readonly pubkey?: string;
    readonly ignoreTlog?: boolean;
  };
  readonly ctlog?: {
    readonly pubkey?: string;
    readonly ignoreSCT?: boolean;
    readonly tsaCertChain?: string;
  };
}

export interface Keys extends Logs {
  readonly publicKeys?: string;
  readonly kms?: string;
  readonly secret?: { readonly name: string; readonly namespace: string };
}

export interface Certificates extends Logs {
  readonly cert?: string;
  readonly certChain?: string;
}

export interface Keyless extends Logs {
  readonly subject?: string;
  readonly subjectRegExp?: string;
  readonly issuer?: string;
  readonly issuerRegExp?: string;
  readonly roots?: string;
  readonly additionalExtensions?: Readonly<Record<string, string>>;
}

/** It has one of `keys`, `certificates`, `keyless` and `attestor`. */
export interface Attestor {
  readonly keys?: Keys;
  readonly certificates?: Certificates;
  readonly keyless?: Keyless;
  readonly attestor?: AttestorSet;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly repository?: string;
}

export interface AttestorSet {
  /** @default all of them */
  readonly count?: number;
  readonly entries: readonly Attestor[];
}

export interface Attestation {
  readonly type: string;
  /** The variable under which `validate` sees its predicate. */
  readonly name?: string;
  readonly attestors: readonly AttestorSet[];
  readonly conditions: readonly Conditions[];
}

export interface Verification {
  readonly type: 'Cosign' | 'SigstoreBundle' | 'Notary';
  readonly imageReferences: readonly string[];
  readonly skipImageReferences: readonly string[];
  readonly attestors: readonly AttestorSet[];
  readonly attestations: readonly Attestation[];
  readonly annotations?: Attestor['annotations'];
  readonly repository?: string;
  readonly mutateDigest: boolean;
  readonly verifyDigest: boolean;
  readonly required: boolean;
  readonly validate?: {
    readonly message?: string;
    readonly deny?: { readonly conditions?: Conditions };
  };
}

export function verificationsOf({ verifyImages = [] }: Rule): readonly Verification[] {
  return verifyImages as readonly unknown[] as readonly Verification[];
}

export function asksForSigners({ attestors, attestations }: Verification): boolean {
  return attestors.length + attestations.length > 0;
}
