// Holds what a policy did with one resource against what a test expects.
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';
import { withServerDefaults } from '../../../shared/simulator/defaults.ts';
import type { CaseResult } from '../suite.ts';
import { describeDifferences } from './difference.ts';
import { isRuleNamed, isSameObject } from './expectations.ts';
import { placed } from './inputs.ts';
import type { Status } from './schema.ts';
import type { Finding } from './session.ts';
import type { Verdict } from './tested-policy.ts';

export type Conclusion = Pick<CaseResult, 'outcome' | 'message'>;

export interface Expectation {
  readonly status: Status;
  readonly rule?: string;
  /** Of the policy. */
  readonly mutates: boolean;
  readonly patched?: readonly UnknownObject[];
  readonly generated?: readonly UnknownObject[];
}

/** Of several verdicts, as several bindings give, the first of these stands for all. */
const PRECEDENCE: readonly Verdict['status'][] = [
  'unjudged',
  'error',
  'fail',
  'warn',
  'pass',
  'skip',
];
const UNMATCHED = 'the resource is not matched';

function verdictsOn(expected: Expectation, { verdicts }: Finding): Verdict[] {
  return verdicts.filter(({ rule }) => isRuleNamed(expected.rule, rule));
}

/** An entry that fits several resources is about those of them that the rule matches. */
export function meantBy(expected: Expectation, findings: readonly Finding[]): readonly Finding[] {
  const matched = findings.filter((finding) => verdictsOn(expected, finding).length > 0);
  return matched.length > 0 ? matched : findings;
}

export function compare(expected: Expectation, finding: Finding): Conclusion {
  const verdicts = verdictsOn(expected, finding);
  const [verdict] = verdicts.toSorted(
    (left, right) => PRECEDENCE.indexOf(left.status) - PRECEDENCE.indexOf(right.status),
  );
  if (verdict?.status === 'unjudged') return { outcome: 'not-run', message: verdict.message };
  const difference = otherPatch(expected, finding.object) ?? otherObjects(expected, verdicts);
  // A rule that mutates or generates never fails. There, `fail` says that the result is not as stated.
  const neverFails = verdict?.status === 'pass' && (expected.mutates || verdict.generated);
  if (expected.status === 'fail' && difference && neverFails) {
    return { outcome: 'passed', message: `as expected, ${difference}` };
  }
  const problem = otherStatus(expected.status, verdict) ?? difference;
  if (problem) return { outcome: 'failed', message: problem };
  const isByDefault = !verdict && expected.status === 'pass';
  return { outcome: 'passed', ...(isByDefault && { message: `${UNMATCHED}, and so is admitted` }) };
}

/**
 * Kyverno's CLI passes any expectation of a resource that the rule does not match. Such a resource
 * is admitted, so here that holds for `skip` and `pass`, and never for a denial that would not come.
 */
function otherStatus(expected: Status, verdict: Verdict | undefined): string | undefined {
  if (verdict ? verdict.status === expected : ['skip', 'pass'].includes(expected)) return undefined;
  const reason = verdict ? verdict.message : UNMATCHED;
  return `expected ${expected}, found ${verdict?.status ?? 'skip'}${reason ? `: ${reason}` : ''}`;
}

function otherPatch({ patched }: Expectation, object: UnknownObject): string | undefined {
  if (!patched) return undefined;
  const wanted = counterpartOf(object, patched);
  if (!wanted) return `the patched resources have no ${object.kind} ${object.metadata.name}`;
  // A MutatingAdmissionPolicy leaves the API server's defaults filled in.
  if (!describeDifferences(withServerDefaults(wanted), placed(object))) return undefined;
  const differences = describeDifferences(wanted, placed(object));
  return differences && `in the patched resource, ${differences}`;
}

/** Each object that the test states must be among those that were generated. */
function otherObjects({ generated = [], status }: Expectation, verdicts: readonly Verdict[]) {
  const made = verdicts.flatMap((verdict) => verdict.generated ?? []).map(placed);
  const problems = (['pass', 'fail'].includes(status) ? generated : []).flatMap((wanted) => {
    const name = `${wanted.kind} ${wanted.metadata.name}`;
    const found = counterpartOf(wanted, made);
    if (!found) return `${name} is not generated`;
    const differences = describeDifferences(wanted, found);
    return differences ? `in the generated ${name}, ${differences}` : [];
  });
  return problems.join('; ') || undefined;
}

function counterpartOf(object: UnknownObject, others: readonly UnknownObject[]) {
  return (
    others.find((other) => isSameObject(other, placed(object))) ??
    (others.length === 1 ? others[0] : undefined)
  );
}
