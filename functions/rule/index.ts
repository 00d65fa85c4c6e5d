// A rule in CEL, written in the config. Its params say which functions it needs.
import * as z from 'zod/mini';
import { accessOf } from '../../shared/admission-policies/check.ts';
import { replaceContents } from '../../shared/admission-policies/mutate.ts';
import { definePodMutator, definePodValidator } from '../../shared/pods/define.ts';
import { defineMutator, defineSet, defineValidator } from '../../shared/policy/define.ts';
import { ruleOf } from './judge.ts';
import { resourceOf } from './kinds.ts';
import { dialectOf, type Params, params } from './params.ts';
import { mutatePod, validatePod } from './workloads.ts';

const description = 'Validates or edits objects by expressions in CEL.';

function declarationOf(given: Params) {
  const access = accessOf(given, dialectOf(given));
  return {
    description,
    // The members are made for these params, which have been checked.
    params: z.unknown(),
    bounded: true,
    ...(access.length > 0 && { access, judgesOffline: 'unless-it-reads' as const }),
  };
}

const resourcesOf = ({ kinds }: Params) => kinds.flatMap((kind) => resourceOf(kind) ?? []);

function validatorOf(given: Params) {
  const rule = ruleOf(given);
  const declared = {
    ...declarationOf(given),
    ignoresFinalizers: !JSON.stringify(given).includes('finalizers'),
  };
  return given.workloads
    ? definePodValidator({ ...declared, validate: (context) => validatePod(rule, context) })
    : defineValidator({
        ...declared,
        on: resourcesOf(given),
        operations: given.operations,
        validate: (context) => rule.validate(context),
      });
}

function mutatorOf(given: Params) {
  const rule = ruleOf(given);
  const declared = declarationOf(given);
  return given.workloads
    ? definePodMutator({ ...declared, mutate: (context) => mutatePod(rule, context) })
    : defineMutator({
        ...declared,
        on: resourcesOf(given),
        operations: given.operations?.filter((one) => one === 'CREATE' || one === 'UPDATE'),
        mutate: async (context) => replaceContents(context.object, await rule.mutated(context)),
      });
}

export default defineSet({
  description,
  params,
  members: {},
  choose: (given) => ({
    ...(given.mutations.length > 0 && { mutator: mutatorOf({ ...given, validations: [] }) }),
    ...(given.validations.length > 0 && { validator: validatorOf({ ...given, mutations: [] }) }),
  }),
});
