import { Unavailable } from '../errors/unavailable.ts';
import { isRecord } from '../json/values.ts';
import { engineSet, type LoadedInput } from '../policy/loaded.ts';
import { RegoProgram } from '../rego/program.ts';
import { type Judge, type LoadedTemplates, memberOf } from './constraint.ts';
import { type InventoryPlan, readInventory } from './inventory.ts';

export interface RegoCode {
  readonly entrypoint: string;
  readonly inventory?: InventoryPlan;
}

export default ({ data, file }: LoadedInput<LoadedTemplates<RegoCode>>) => {
  const program = new RegoProgram(file);
  return engineSet(
    data.flatMap(({ code, constraints }) =>
      constraints.map((one) => memberOf(one, judgeBy(program, code, one.parameters))),
    ),
  );
};

function judgeBy(program: RegoProgram, { entrypoint, inventory }: RegoCode, given: unknown): Judge {
  const parameters = given as object | undefined;
  const run = (review: object, data?: object) =>
    program.violations(entrypoint, { review, parameters, data }).flatMap(messageOf);
  if (!inventory) return (review) => run(review);
  return async (review, { cluster }) => {
    const namespace = review.namespace ?? review.object.metadata.namespace;
    return run(review, await readInventory(inventory, namespace, cluster));
  };
}

/** Gatekeeper passes over a result that has no `msg`. */
function messageOf(violation: unknown): string[] {
  const message = isRecord(violation) ? violation.msg : undefined;
  if (message === undefined) return [];
  if (typeof message !== 'string') throw new Unavailable("a violation's msg is not a string");
  return [message];
}
