import { bindJob } from '../../shared/policy/run-job.ts';
import {
  type Deployment,
  deployedPolicy,
  modeIn,
  type PlannedFunction,
  type PlannedJob,
  type PlannedPolicy,
  policiesOf,
  shownNameOf,
} from './deployment.ts';
import { formIn, formsOf } from './forms.ts';

/** A job with the policies that it judges by, from which its declaration may follow. */
export function withHeldPolicies(
  deployment: Deployment,
  planned: PlannedFunction,
): PlannedFunction {
  if (planned.type !== 'job' || !planned.bound.job.judgesBy) return planned;
  const { job } = planned.bound;
  const wanted = policiesOf(deployment).filter(
    (policy) =>
      formsOf(policy).some((form) => job.judgesBy?.(deployedPolicy(deployment, form))) &&
      deployment.clusters.some((cluster) => modeIn(cluster, policy) !== 'off'),
  );
  const policies = wanted.filter((policy) => formsOf(policy).every((one) => canHold(planned, one)));
  const leftOut = wanted.filter((policy) => !policies.includes(policy)).map(shownNameOf);

  function holding(form: PlannedJob, held: readonly PlannedPolicy[]): PlannedJob {
    const settings = { ...form.settings, leftOut };
    const deployed = held.map((policy) => deployedPolicy(deployment, policy));
    return { ...form, policies, settings, bound: bindJob(job, settings, deployed) };
  }

  const variants = deployment.clusters
    .filter(({ name }) => [planned, ...policies].some((one) => one.variants?.has(name)))
    .map(({ name }) => {
      const held = policies.map((policy) => formIn(name, policy));
      return [name, holding(formIn(name, planned), held)] as const;
    });
  return { ...holding(planned, policies), variants: new Map(variants) };
}

/** Lending a job every policy's IAM role would undo the point of giving each its own. */
function canHold(job: PlannedJob, { bound: { declaration } }: PlannedPolicy): boolean {
  const { aws, layer, readsRegistries } = declaration;
  return (
    !aws?.length && !layer && (!readsRegistries || Boolean(job.bound.declaration.readsRegistries))
  );
}
