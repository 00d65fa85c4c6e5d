// An attestor of an ImageValidatingPolicy, as what is demanded of an image's signatures.
import type { Computed, Template } from '../../../../shared/kyverno/cel/images/policy.ts';
import type { Demand, Signer } from '../../../../shared/signatures/demand.ts';
import { rootWithLogs } from './attestor-material.ts';
import type { ImageValidatingSpec } from './image-specs.ts';
import type { Problem } from './problems.ts';

type Attestor = ImageValidatingSpec['attestors'][number];
type Cosign = NonNullable<Attestor['cosign']>;
type Given = { readonly value?: string; readonly expression?: string };

/** Makes the expression at `path` an input of the policy. */
export type Compute = (expression: string, path: Problem['path']) => Computed;

/** Cosign searches with a pattern, where a demand's must match the whole text. */
const ANYWHERE = ['(?s:.*)(?:', ')(?s:.*)'] as const;

export function demandOf({ cosign, notary }: Attestor, compute: Compute): Template<Demand> {
  if (cosign) {
    const signer = cosignSigner(cosign, (expression, path) =>
      compute(expression, ['cosign', ...path]),
    );
    return {
      signers: [signer],
      annotations: cosign.annotations,
      repository: cosign.source?.repository,
    };
  }
  const trustStore = textOf(notary?.certs, ['notary', 'certs'], compute) ?? '';
  const timestampAuthorities = textOf(notary?.tsaCerts, ['notary', 'tsaCerts'], compute);
  const signer = { type: 'notation', trustStore, identities: ['*'] } as const;
  // Kyverno's store serves for both schemes, and AWS Signer signs as a signing authority.
  return {
    signers: [
      { ...signer, timestampAuthorities },
      { ...signer, storeType: 'signingAuthority' },
    ],
  };
}

function textOf(given: Given | undefined, path: Problem['path'], compute: Compute) {
  return given?.expression ? compute(given.expression, [...path, 'expression']) : given?.value;
}

function cosignSigner(cosign: Cosign, compute: Compute): Template<Signer> {
  const { key, keyless, certificate, ctlog } = cosign;
  const logs = {
    trustedRoot: textOf(cosign.trustedRoot, ['trustedRoot'], compute) ?? rootWithLogs(ctlog),
    transparencyLog: !ctlog.insecureIgnoreTlog,
  };
  const leaf = textOf(certificate?.cert, ['certificate', 'cert'], compute);
  const roots =
    keyless?.roots ?? textOf(certificate?.certChain, ['certificate', 'certChain'], compute);
  if (!keyless && !roots) {
    const given = textOf({ ...key, value: key?.data ?? key?.kms }, ['key'], compute);
    return { type: 'key', key: given ?? leaf ?? '', ...logs };
  }
  const anywhere = (pattern: string | undefined) => pattern && { pattern: ANYWHERE.join(pattern) };
  const identities = keyless?.identities.map((named, at) => {
    const path = ['keyless', 'identities', at, 'subjectExpression'];
    const computed = named.subjectExpression && {
      ...compute(named.subjectExpression, path),
      around: ANYWHERE,
    };
    return {
      issuer: anywhere(named.issuerRegExp) ?? named.issuer,
      subject: computed ? { pattern: computed } : (anywhere(named.subjectRegExp) ?? named.subject),
      extensions: keyless.additionalExtensions,
    };
  });
  return {
    type: 'certificate',
    roots,
    certificate: leaf,
    identities,
    certificateLog: keyless !== undefined && !ctlog.insecureIgnoreSCT,
    timestampAuthorities: ctlog.tsaCertChain,
    ...logs,
  };
}
