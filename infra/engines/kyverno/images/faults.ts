// What can be told at load of a `verifyImages` entry: whatever has no variable in it.
import { parseImage } from '../../../../shared/kubernetes/image.ts';
import {
  type Attestor,
  type AttestorSet,
  asksForSigners,
  type Verification,
} from '../../../../shared/kyverno/images/model.ts';
import {
  derOf,
  pemBlocksIn,
  secretOf,
  signersOf,
} from '../../../../shared/kyverno/images/signers.ts';
import { hasVariables } from '../../../../shared/kyverno/variables/substitute.ts';
import type { Signer } from '../../../../shared/signatures/demand.ts';
import { matchesWhole } from '../../../../shared/signatures/identity.ts';
import { kmsKeyIn } from '../../../../shared/signatures/keys.ts';
import { faultyExpressions } from '../policies/expressions.ts';

/** Those that sign, out of every set and every nested one. */
export function attestorsOf({ attestors, attestations }: Verification): Attestor[] {
  const within = ({ entries }: AttestorSet): Attestor[] =>
    entries.flatMap((entry) => (entry.attestor ? within(entry.attestor) : entry));
  return [...attestors, ...attestations.flatMap((one) => one.attestors)].flatMap(within);
}

export function faultsOfVerification(entry: Verification, rule: readonly Verification[]): string[] {
  const attestors = attestorsOf(entry);
  const repositories = [entry, ...attestors].flatMap(({ repository }) => repository ?? []);
  return [
    entry.imageReferences.length === 0 && 'it needs imageReferences',
    entry.required &&
      !rule.some(asksForSigners) &&
      'it is required and has no attestors, and what other rules have verified is not kept; add the attestors to this rule, or set required to false',
    entry.attestations.some((one) => one.attestors.length === 0) &&
      'an attestation has no attestors, so anyone could have made it; add some',
    ...repositories.map(
      (name) => !hasVariables(name) && !parseImage(name) && `${name} is not a repository`,
    ),
    ...attestors.map((attestor) => faultOfAttestor(attestor, entry.type)),
    ...faultyExpressions(entry).map(({ message }) => message),
  ].filter((message) => typeof message === 'string');
}

function faultOfAttestor(attestor: Attestor, type: Verification['type']): string | undefined {
  const { keys, certificates } = attestor;
  if (type === 'Notary' && !certificates) return 'Notary takes only certificates';
  const reference = (keys?.kms ?? keys?.publicKeys ?? '').trim();
  if (keys && secretOf(keys)) return undefined;
  if (/^\w+:\/\//.test(reference) && !kmsKeyIn(reference)) {
    return `of key services only awskms:///<key> is supported; put the public key of ${reference} in publicKeys`;
  }
  if (hasVariables(attestor)) return undefined;
  try {
    signersOf(attestor, type).forEach(tryOut);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

function tryOut(signer: Signer): void {
  const texts = Object.values(signer).filter((value) => typeof value === 'string');
  texts.flatMap(pemBlocksIn).forEach(derOf);
  const [identity] = signer.type === 'certificate' ? (signer.identities ?? []) : [];
  for (const match of [identity?.subject, identity?.issuer]) if (match) matchesWhole(match, '');
}
