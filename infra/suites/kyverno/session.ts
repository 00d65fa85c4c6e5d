// Applies a test's policies to its resources, each pair once.
import { describeError } from '../../../shared/errors/describe.ts';
import type { Operation, UnknownObject } from '../../../shared/kubernetes/resource.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { describeProblem, InputError } from '../../problems.ts';
import { admissionPolicies } from './admission-policies.ts';
import { celPolicies } from './cel-policies.ts';
import { clusterOfTest } from './cluster.ts';
import { clusterPolicies } from './cluster-policies.ts';
import type { Inputs } from './inputs.ts';
import { requestOf, suppliedTo } from './request.ts';
import type { PolicyKind, TestedPolicy, Verdict } from './tested-policy.ts';

const KINDS: readonly PolicyKind[] = [clusterPolicies, celPolicies, admissionPolicies];

/** A policy, or why it cannot be run. */
export type Loaded = TestedPolicy | { readonly refusal: string };

export interface Finding {
  readonly verdicts: readonly Verdict[];
  /** As this policy and those before it have left it. */
  readonly object: UnknownObject;
}

export type Session = ReturnType<typeof startSession>;

export function startSession(inputs: Inputs) {
  const cluster = clusterOfTest(inputs);
  const loaded = new Map(inputs.policies.map((document) => [document, load(document, inputs)]));
  const runnable = [...loaded]
    .flatMap(([document, policy]) => ('apply' in policy ? { document, policy } : []))
    .sort((left, right) => Number(right.policy.mutates) - Number(left.policy.mutates));
  const findings = new Map<UnknownObject, Map<unknown, Map<FolderDocument, Finding>>>();

  /** As in admission, each policy sees the mutations of those before it. */
  async function applyAll(resource: UnknownObject, operation?: Operation) {
    const found = new Map<FolderDocument, Finding>();
    let object = resource;
    for (const { document, policy } of runnable) {
      const supplied = suppliedTo(document.object.metadata.name ?? '', resource, inputs, operation);
      const request = requestOf(object, supplied, inputs);
      const applied = await policy
        .apply({ request, cluster, supplied })
        .catch((error: unknown) => ({
          verdicts: [{ status: 'unjudged', message: describeError(error) } as const],
          object,
        }));
      if (policy.mutates) object = (applied.object ?? object) as UnknownObject;
      found.set(document, { verdicts: applied.verdicts, object });
    }
    return found;
  }

  return {
    inputs,
    loaded,
    async find(document: FolderDocument, resource: UnknownObject, operation?: Operation) {
      const byOperation = findings.get(resource) ?? new Map();
      findings.set(resource, byOperation);
      if (!byOperation.has(operation))
        byOperation.set(operation, await applyAll(resource, operation));
      return byOperation.get(operation).get(document) as Finding;
    },
  };
}

function load(document: FolderDocument, inputs: Inputs): Loaded {
  const kind = KINDS.find(({ owns }) => owns(document.object));
  if (!kind) return { refusal: `a ${document.object.kind} cannot be tested` };
  try {
    return kind.load(document, inputs);
  } catch (error) {
    // The loader's last word is about a config, which a test does not have.
    const problems = error instanceof InputError ? error.problems.filter(({ file }) => file) : [];
    const reason = problems.map(describeProblem).join('; ') || describeError(error);
    return { refusal: `the policy is refused: ${reason}` };
  }
}
