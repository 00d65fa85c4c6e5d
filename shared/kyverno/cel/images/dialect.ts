import { fail, func, OpaqueType, type Run, type Value } from '../../../cel/index.ts';
import type { Demand } from '../../../signatures/demand.ts';
import { dialectWith } from '../dialect.ts';
import type { Attestation, Template } from './policy.ts';
import type { Verification } from './verification.ts';

/** The functions are global, so their arguments carry the request's state. */
type Held<T> = readonly [Verification, T];

export const ATTESTOR = new OpaqueType<Held<Template<Demand>>>('kyverno.attestor');
export const ATTESTATION = new OpaqueType<Held<Attestation>>('kyverno.attestation');

function countPassing(
  image: string,
  attestors: readonly Value[],
  run: Run,
  attestation?: Attestation,
) {
  return attestors.filter((attestor) => {
    const [verification, demand] = ATTESTOR.holds(attestor)
      ? attestor.value
      : fail('that is no attestor');
    return verification.passes(image, demand, attestation, run);
  }).length;
}

export const IMAGE_CEL = dialectWith(
  ['images', 'attestors', 'attestations', 'ref'],
  [
    func('verifyImageSignatures', ['string', 'list(dyn)'], 'int', ([image, attestors], run) =>
      countPassing(image, attestors, run),
    ),
    func(
      'verifyAttestationSignatures',
      ['string', ATTESTATION, 'list(dyn)'],
      'int',
      ([image, { value }, attestors], run) => countPassing(image, attestors, run, value[1]),
    ),
    func('extractPayload', ['string', ATTESTATION], 'dyn', ([image, { value }]) =>
      value[0].payloadOf(image, value[1]),
    ),
  ],
);
