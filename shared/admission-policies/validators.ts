// Runs a folder's ValidatingAdmissionPolicies.
import { defineValidator } from '../policy/define.ts';
import type { LoadedInput } from '../policy/loaded.ts';
import { type BoundDocument, forEachParams, ignoreErrors, setOf } from './bindings.ts';
import { runValidations } from './validate.ts';

export default function validators({ data }: LoadedInput) {
  const { policies } = data as { policies: BoundDocument[] };
  return setOf(policies, ({ spec, binding, declaration, compiled }) =>
    defineValidator({
      ...declaration,
      async validate(context) {
        const ignored: string[] = [];
        const ignores = spec.failurePolicy === 'Ignore';
        const faults = await forEachParams(binding, context, async (params) => {
          const { matched, findings, annotations } = await runValidations(compiled(), context, {
            params,
          });
          for (const { message, code, isError } of findings) {
            if (isError && ignores) ignored.push(message);
            else context.deny('', message, { code });
          }
          if (Object.keys(annotations).length > 0)
            context.log('audit annotations', { annotations });
          return matched;
        });
        if (ignores) return ignoreErrors([...faults, ...ignored], context);
        for (const fault of faults) context.deny('', fault, { code: 422 });
      },
    }),
  );
}
