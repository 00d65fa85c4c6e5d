// What the runner has to do with a kind of policy.
import type { ClusterReader } from '../../../shared/cluster/client.ts';
import type { UnknownObject } from '../../../shared/kubernetes/resource.ts';
import type { Supplied } from '../../../shared/kyverno/model/review.ts';
import type { AdmissionRequest } from '../../../shared/review/request.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import type { Inputs } from './inputs.ts';
import type { Status } from './schema.ts';

/** One resource, before one policy. */
export interface Trial {
  /** Its object is as the test's earlier policies have left it. */
  readonly request: AdmissionRequest;
  /** It holds what the test states. Any other read is `Unavailable`. */
  readonly cluster: ClusterReader;
  readonly supplied: Supplied;
}

export interface Verdict {
  /** Absent in a kind of policy that has no rules. */
  readonly rule?: string;
  /** `unjudged` is for a rule that needs what a test does not have, such as a registry. */
  readonly status: Status | 'unjudged';
  readonly message?: string;
  readonly generated?: readonly UnknownObject[];
}

export interface Applied {
  /** None if the policy does not match the resource. */
  readonly verdicts: readonly Verdict[];
  /** After its mutations. @default as it was */
  readonly object?: object;
}

export interface TestedPolicy {
  /** Those that a result may name. Absent in a kind of policy that has no rules. */
  readonly rules?: readonly string[];
  /** Such policies are applied first, in their order. */
  readonly mutates: boolean;
  apply(trial: Trial): Promise<Applied>;
}

export interface PolicyKind {
  owns(object: UnknownObject): boolean;
  /**
   * It goes through the loader, which throws an `InputError` if the policy is refused.
   * `inputs.companions` has the exceptions, bindings and parameters.
   */
  load(policy: FolderDocument, inputs: Inputs): TestedPolicy;
}
