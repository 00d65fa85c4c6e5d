// Runs a folder's MutatingAdmissionPolicies.
import { Unjudgeable } from '../errors/unjudgeable.ts';
import { ownValue } from '../json/values.ts';
import type { MergeSchema } from '../merge/schema.ts';
import { defineMutator } from '../policy/define.ts';
import type { LoadedInput } from '../policy/loaded.ts';
import { withServerDefaults } from '../simulator/defaults.ts';
import { type BoundDocument, forEachParams, ignoreErrors, setOf } from './bindings.ts';
import { replaceContents, runMutations } from './mutate.ts';

interface Data {
  readonly policies: readonly BoundDocument[];
  /** Of custom kinds, by `<apiVersion>/<kind>`. */
  readonly schemas: Readonly<Record<string, MergeSchema>>;
}

export default function mutators({ data }: LoadedInput) {
  const { policies, schemas } = data as Data;
  return setOf(policies, ({ spec, binding, declaration, compiled }) =>
    defineMutator({
      ...declaration,
      reinvocationPolicy: spec.reinvocationPolicy,
      async mutate(context) {
        const { object } = context;
        const schema = ownValue(schemas, `${object.apiVersion}/${object.kind}`);
        const errors: string[] = [];
        const faults = await forEachParams(binding, context, async (params) => {
          const options = { extra: { params }, schema, settle: withServerDefaults };
          const result = await runMutations(compiled(), context, options);
          replaceContents(object, result.object);
          errors.push(...result.errors);
          return result.matched;
        });
        errors.push(...faults);
        if (spec.failurePolicy === 'Ignore') ignoreErrors(errors, context);
        else if (errors.length > 0) throw new Unjudgeable(errors.join('; '));
      },
    }),
  );
}
