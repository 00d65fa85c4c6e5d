// One entry of `verifyImages`, for one image.
import { isRecord, ownValue } from '../../json/values.ts';
import { compileConditions } from '../conditions/conditions.ts';
import { RuleError } from '../model/result.ts';
import type { Scope } from '../variables/scope.ts';
import { compileMessage, compileValue } from '../variables/substitute.ts';
import { type Inquiry, judgeSets } from './attestors.ts';
import type { Attestation, AttestorSet, Verification } from './model.ts';
import type { Registries } from './registries.ts';

/** What is wrong with the image, continuing its name. It may be interrupted by a read. */
export type Verify = (image: Inquiry['image'], scope: Scope) => string | undefined;

export function compileVerification(written: Verification, registries: Registries): Verify {
  const { attestors, annotations, repository, validate } = written;
  const render = compileValue({ attestors, annotations, repository });
  const attestations = written.attestations.map(compileAttestation);
  const denies = validate?.deny && compileConditions(validate.deny.conditions);
  const message = compileMessage(validate?.message || 'its attestations do not agree');
  return (image, given) => {
    let scope = given;
    const verification = { ...written, ...(render(scope) as Partial<Verification>) };
    const inquiry = { registries, review: scope.review, image, verification };
    const { problem } = judgeSets(verification.attestors, inquiry);
    if (problem) return problem;
    for (const { name, judge } of attestations) {
      const found = judge(inquiry, given);
      if (found.problem) return found.problem;
      if (name) scope = scope.binding(name, () => found.predicates?.[0]);
    }
    return denies?.(scope) ? `is denied: ${message(scope)}` : undefined;
  };
}

function compileAttestation({ type, name, attestors, conditions }: Attestation) {
  const sets = compileValue(attestors);
  const blocks = conditions.map((block) => compileConditions(block));
  function objectionTo(predicate: unknown, outer: Scope): string | undefined {
    const fields = isRecord(predicate) ? predicate : {};
    const scope = outer.over((key) => ownValue(fields, key));
    try {
      const at = blocks.findIndex((holds) => !holds(scope));
      return at < 0 ? undefined : `does not meet conditions[${at}]`;
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      return `cannot be held to its conditions: ${error.message}`;
    }
  }
  const judge = (inquiry: Inquiry, scope: Scope) =>
    judgeSets(sets(scope) as AttestorSet[], {
      ...inquiry,
      predicateType: type,
      objectionTo: (predicate) => objectionTo(predicate, scope),
    });
  return { name, judge };
}
