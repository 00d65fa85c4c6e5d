import { replaceContents } from '../../../admission-policies/mutate.ts';
import { defineMutator } from '../../../policy/define.ts';
import { type Apply, type Deployed, keyOf, type Member, settle } from './members.ts';

export function mutatorOf(
  { policy, declaration }: Deployed,
  apply: Apply,
  key = keyOf(policy),
): Member {
  const mutator = defineMutator({
    ...declaration,
    async mutate(context) {
      const result = await apply(context);
      settle(result, declaration, context);
      if (result.patched) replaceContents(context.object, result.patched);
    },
  });
  return [key, mutator];
}
