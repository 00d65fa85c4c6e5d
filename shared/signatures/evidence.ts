import type { Demand, Envelope, Signature, Signer, Statement } from './demand.ts';
import { quoted, Rejection } from './rejection.ts';

/** A statement about the image, by one of the demand's signers. */
export interface Evidence extends Signature {
  readonly signer: Signer;
  readonly statement: Statement;
  readonly size: number;
}

/** Throws a `Rejection` unless the signer made this envelope, for this digest and as demanded. */
export async function evidenceIn(
  envelope: Envelope,
  { demand, signer, digest }: { demand: Demand; signer: Signer; digest: string },
  signal: AbortSignal,
): Promise<Evidence> {
  const { statement, size } = envelope;
  const signature = await envelope.signedBy(signer, signal);
  if (!statement.subjects.includes(digest)) {
    const other = quoted(statement.subjects.join(', '));
    throw new Rejection('other-image', `is for another image, ${other}`);
  }
  for (const [key, value] of Object.entries(demand.annotations ?? {})) {
    if (statement.annotations[key] === value) continue;
    throw new Rejection('annotations', `lacks the annotation ${quoted(`${key}=${value}`)}`);
  }
  return { ...signature, signer, statement, size };
}

/**
 * How many signers can each be given a key or an identity of its own. One signature may fit two
 * signers, as when patterns overlap or a listed key also has a certificate, and must count once.
 */
export function distinctSigners(evidence: readonly Evidence[]): number {
  const holderOf = holdersIn(evidence);
  const holders = new Map<string, Signer>();
  const place = (signer: Signer, tried: Set<string>): boolean =>
    evidence.some((each) => {
      const who = holderOf(each.who);
      if (each.signer !== signer || tried.has(who)) return false;
      const holder = holders.get(who);
      tried.add(who);
      if (holder !== undefined && !place(holder, tried)) return false;
      holders.set(who, signer);
      return true;
    });
  const signers = new Set(evidence.map(({ signer }) => signer));
  return [...signers].filter((signer) => place(signer, new Set())).length;
}

/** Gives one name to all the keys and identities that certificates tie together. */
function holdersIn(signatures: readonly Signature[]): (name: string) => string {
  const sameAs = new Map<string, string>();
  const holderOf = (name: string): string => {
    const other = sameAs.get(name);
    return other === undefined ? name : holderOf(other);
  };
  for (const { who, key = who } of signatures) {
    if (holderOf(key) !== holderOf(who)) sameAs.set(holderOf(key), holderOf(who));
  }
  return holderOf;
}
