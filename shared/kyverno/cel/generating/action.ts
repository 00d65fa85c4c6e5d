import { attempt } from '../../../admission-policies/evaluate.ts';
import { fail, method, OpaqueType, Run, toJson, withVariables } from '../../../cel/index.ts';
import { isRecord } from '../../../json/values.ts';
import { isSameKind, kindOf, type UnknownObject } from '../../../kubernetes/resource.ts';
import { creatable } from '../../generate/job/copy.ts';
import type { GeneratorPlan } from '../../generate/job/generator.ts';
import type { Action, Matched } from '../apply.ts';
import { dialectWith } from '../dialect.ts';
import { spellingsOf } from '../libraries/spellings.ts';
import { type CelPolicy, type CelResult, errorResult, PASSED } from '../policy.ts';

/** Each of its `inputs` calls `generator.Apply`. The loader turns a YAML template into such a call. */
export interface GeneratingPolicy extends CelPolicy {
  readonly plan: GeneratorPlan;
  /** All that it makes is a copy of one of its `sources`. */
  readonly onlyCopies: boolean;
}

/** An empty namespace leaves each object in its own. */
const GENERATOR = new OpaqueType<(namespace: string, objects: unknown) => true>(
  'kyverno.generator',
);

export const GENERATING_CEL = dialectWith(
  ['generator'],
  [
    method(
      'Apply',
      [GENERATOR, 'string', 'list(dyn)'],
      'bool',
      ([{ value }, namespace, objects], run) => value(namespace, toJson(objects, run)),
    ),
    method('Apply', [GENERATOR, 'list(dyn)'], 'bool', ([{ value }, objects], run) =>
      value('', toJson(objects, run)),
    ),
  ].flatMap(spellingsOf),
);

export function generating(policy: GeneratingPolicy): Action {
  return { dialect: GENERATING_CEL, run: (matched) => generate(policy, matched) };
}

async function generate(
  { plan }: GeneratingPolicy,
  { compiled, bindings }: Matched,
): Promise<CelResult> {
  const generated: UnknownObject[] = [];
  const run = new Run();
  for (const program of compiled.inputs.values()) {
    const outcome = await attempt(program, run, () => {
      // A lookup makes the expression start again, so what it had applied by then is dropped.
      const applied: UnknownObject[][] = [];
      const generator = GENERATOR.of((namespace, objects) => {
        applied.push(objectsIn(objects).map((one) => placed(one, namespace, plan)));
        return true;
      });
      program.evaluate(withVariables({ ...bindings, generator }, compiled.variables), run);
      return applied.flat();
    });
    if ('error' in outcome) return errorResult(outcome.error);
    for (const object of outcome.value) generated.push(object);
  }
  return { ...PASSED, generated };
}

/** A List, as `resource.List` gives one, stands for its items. */
function objectsIn(value: unknown): UnknownObject[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  if (!isRecord(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') {
    return fail('each object to generate needs an apiVersion and a kind');
  }
  if (value.kind.endsWith('List') && Array.isArray(value.items)) return objectsIn(value.items);
  const isNamed = isRecord(value.metadata) && typeof value.metadata.name === 'string';
  return isNamed ? [value as UnknownObject] : fail(`the ${value.kind} to generate has no name`);
}

function placed(object: UnknownObject, asked: string, plan: GeneratorPlan): UnknownObject {
  const { makes, namespace: own } = plan;
  const made = makes.find(({ resource }) => isSameKind(resource, kindOf(object)));
  if (made?.resource.scope === 'Cluster') {
    // `generator.Apply` is given a namespace for every kind.
    const { namespace: _, ...metadata } = object.metadata;
    return creatable({ ...object, metadata });
  }
  const namespace = asked || object.metadata.namespace || own;
  if (own !== undefined && namespace !== own) {
    fail(`a policy of the namespace ${own} can generate nothing outside it`);
  }
  return creatable(object, { name: object.metadata.name, namespace });
}
