import { fail, type Run, type Value } from '../../../cel/index.ts';
import { isRecord } from '../../../json/values.ts';
import type { Demand } from '../../../signatures/demand.ts';
import type { Check, Finding } from './checks.ts';
import type { Attestation, Computed, Template } from './policy.ts';

/** What one policy has found out about the images of one request. */
export class Verification {
  /** The images that passed some check. */
  readonly verified = new Set<string>();
  /** Why checks did not pass, for the denial. */
  readonly problems = new Set<string>();
  private readonly payloads = new Map<string, unknown>();
  private readonly started = new Map<string, Promise<Finding>>();
  private readonly check: Check;
  private readonly covered: ReadonlySet<string>;
  private readonly evaluate: (input: string, run: Run) => Value;

  constructor(check: Check, covered: ReadonlySet<string>, evaluate: Verification['evaluate']) {
    this.check = check;
    this.covered = covered;
    this.evaluate = evaluate;
  }

  /** False also for an image that the policy does not cover, which is never looked up. */
  passes(
    image: string,
    attestor: Template<Demand>,
    attestation: Attestation | undefined,
    run: Run,
  ) {
    if (!this.covered.has(image)) return false;
    const demand = this.filledIn(attestor, run) as Demand;
    const keyOf = (reference: string) => JSON.stringify([reference, demand, attestation]);
    const start = (reference: string) => {
      const finding =
        this.started.get(keyOf(reference)) ?? this.check(reference, demand, attestation);
      this.started.set(keyOf(reference), finding);
      return finding;
    };
    const finding = run.lookup(keyOf(image), () => {
      // An expression asks about one image after another, and they should not wait in turn.
      for (const other of this.covered) start(other).catch(() => {});
      return start(image);
    });
    if ('problem' in finding) {
      this.problems.add(`${image} ${finding.problem}`);
      return false;
    }
    this.verified.add(image);
    if (attestation) this.payloads.set(JSON.stringify([image, attestation]), finding.payload);
    return true;
  }

  payloadOf(image: string, attestation: Attestation): Value {
    const key = JSON.stringify([image, attestation]);
    if (!this.payloads.has(key))
      fail(`verifyAttestationSignatures has not verified that of ${image}`);
    return (this.payloads.get(key) as Value | undefined) ?? fail(`that of ${image} is not JSON`);
  }

  private filledIn(template: unknown, run: Run): unknown {
    if (Array.isArray(template)) return template.map((item) => this.filledIn(item, run));
    if (!isRecord(template)) return template;
    if (!isComputed(template)) {
      // Annotations are the author's own keys, of which one may be called `input`.
      const fill = (key: string, member: unknown) =>
        key === 'annotations' ? member : this.filledIn(member, run);
      return Object.fromEntries(
        Object.entries(template).map(([key, member]) => [key, fill(key, member)]),
      );
    }
    const { input, around = ['', ''] } = template;
    const text = this.evaluate(input, run);
    // An empty authority or identity would mean any.
    return typeof text === 'string' && text.trim() !== ''
      ? around.join(text)
      : fail(`${input} gives no text`);
  }
}

function isComputed(template: object): template is Computed {
  return 'input' in template;
}
