import { runMutations } from '../../admission-policies/mutate.ts';
import type { Bindings, Program, Run } from '../../cel/index.ts';
import { ownValue } from '../../json/values.ts';
import type { KubernetesObject } from '../../kubernetes/resource.ts';
import type { MergeSchema } from '../../merge/schema.ts';
import type { Action, Matched } from './apply.ts';
import { isTemplateFixed, withTemplate } from './autogen.ts';
import { KYVERNO_CEL } from './dialect.ts';
import { type CelPolicy, type CelResult, errorResult, PASSED } from './policy.ts';

export interface MutatingPolicy extends CelPolicy {
  /** `useServerSideApply`: an apply configuration may replace what is atomic. */
  readonly replacesAtomics: boolean;
  /** Of custom kinds, by `<apiVersion>/<kind>`. */
  readonly schemas: Readonly<Record<string, MergeSchema>>;
}

export function mutating(policy: MutatingPolicy): Action {
  return { dialect: KYVERNO_CEL, run: (matched) => mutate(policy, matched) };
}

async function mutate(
  { schemas, replacesAtomics }: MutatingPolicy,
  matched: Matched,
): Promise<CelResult> {
  const { controller, bindings: extra } = matched;
  if (controller && isTemplateFixed(controller)) {
    return { status: 'skip', message: 'its Pods are mutated instead' };
  }
  const { compiled, subject } = controller ? mergedAsPod(matched) : matched;
  const schema = ownValue(schemas, `${subject.object.apiVersion}/${subject.object.kind}`);
  const { object, errors } = await runMutations(compiled, subject, {
    extra,
    schema,
    replacesAtomics,
  });
  if (errors[0] !== undefined) return errorResult(errors[0]);
  if (object === subject.object) return PASSED;
  return { ...PASSED, patched: controller ? withTemplate(controller.object, object) : object };
}

/** A template's lists are merged by the keys of a Pod's, while expressions see the controller's kind. */
function mergedAsPod({ compiled, subject }: Matched): Pick<Matched, 'compiled' | 'subject'> {
  const { apiVersion, kind } = subject.object;
  function shown<Step extends { readonly program: Program }>(step: Step): Step {
    function evaluate(bindings: Bindings, run?: Run) {
      const object = { ...(bindings.object as KubernetesObject), apiVersion, kind };
      return step.program.evaluate({ ...bindings, object }, run);
    }
    return { ...step, program: { ...step.program, evaluate } };
  }
  const { variables, mutations } = compiled;
  return {
    compiled: { ...compiled, variables: variables.map(shown), mutations: mutations.map(shown) },
    subject: { ...subject, object: { ...subject.object, apiVersion: 'v1', kind: 'Pod' } },
  };
}
