import { replaceContents } from '../../../admission-policies/mutate.ts';
import { Unavailable } from '../../../errors/unavailable.ts';
import { defineMutator } from '../../../policy/define.ts';
import { type Apply, type Deployed, keyOf, type Member, objectionIn } from './members.ts';

export function mutatorOf(
  { policy, declaration }: Deployed,
  apply: Apply,
  key = keyOf(policy),
): Member {
  const mutator = defineMutator({
    ...declaration,
    async mutate(context) {
      const result = await apply(context);
      const objection = objectionIn(result, declaration, context);
      if (objection !== undefined) throw new Unavailable(objection);
      if (result.patched) replaceContents(context.object, result.patched);
    },
  });
  return [key, mutator];
}
