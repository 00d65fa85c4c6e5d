// Templates with code for the engine K8sNativeValidation.
import { ignoreErrors } from '../admission-policies/bindings.ts';
import { type CompiledPolicy, compilePolicy } from '../admission-policies/compile.ts';
import type { Expressions } from '../admission-policies/expressions.ts';
import { runValidations } from '../admission-policies/validate.ts';
import type { FailurePolicy } from '../policy/declaration.ts';
import { after } from '../policy/eventual.ts';
import { engineSet, type LoadedInput } from '../policy/loaded.ts';
import { type Constraint, type Judge, type LoadedTemplates, memberOf } from './constraint.ts';
import type { Review } from './review.ts';

/** Its variables begin with Gatekeeper's own. */
export interface CelCode extends Expressions {
  readonly failurePolicy: FailurePolicy;
}

export default ({ data }: LoadedInput<LoadedTemplates<CelCode>>) =>
  engineSet(
    data.flatMap(({ code, constraints }) => {
      let policy: CompiledPolicy | undefined;
      const compiled = () => (policy ??= compilePolicy(code));
      // CEL has a budget, so it cannot run away.
      return constraints.map((one) => memberOf(one, judgeBy(compiled, code, one), true));
    }),
  );

function judgeBy(
  compiled: () => CompiledPolicy,
  { failurePolicy }: CelCode,
  { declaration: { origin }, parameters }: Constraint,
): Judge {
  const params = {
    kind: origin.kind,
    metadata: { name: origin.name },
    spec: parameters === undefined ? {} : { parameters },
  };
  return (review, context) => {
    const validated = runValidations(compiled(), context, {
      params,
      namespaceObject: review.namespaceObject ?? null,
      object: review.operation === 'DELETE' ? null : review.object,
      oldObject: review.oldObject,
      request: requestIn(review),
    });
    return after(validated, ({ findings }) => {
      if (findings.length === 0) return [];
      const ignored = findings.filter(({ isError }) => isError && failurePolicy === 'Ignore');
      ignoreErrors(
        ignored.map(({ message }) => message),
        context,
      );
      return findings.filter((one) => !ignored.includes(one)).map(({ message }) => message);
    });
  };
}

const REQUESTS = new WeakMap<Review, object>();

function requestIn(review: Review): object {
  const known = REQUESTS.get(review);
  if (known) return known;
  const { namespaceObject: _, ...details } = review;
  const request = Object.assign(details, { object: null, oldObject: null });
  REQUESTS.set(review, request);
  return request;
}
