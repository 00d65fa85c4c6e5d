import type { PolicyDeclaration } from '../policy/declaration.ts';
import { defineMutator } from '../policy/define.ts';
import { engineSet, type LoadedInput } from '../policy/loaded.ts';
import { originalOf } from './match.ts';
import { applyMutation, concerns, type Mutation } from './mutation.ts';
import { namespaceReader } from './namespaces.ts';

export interface LoadedMutator {
  readonly declaration: Pick<PolicyDeclaration, 'on' | 'namespaceSelector' | 'optOutLabel'>;
  readonly mutation: Mutation;
}

export default ({ data }: LoadedInput<readonly LoadedMutator[]>) =>
  engineSet(data.map((one) => [`${one.mutation.kind}/${one.mutation.name}`, mutatorOf(one)]));

function mutatorOf({ declaration, mutation }: LoadedMutator) {
  return defineMutator({
    ...declaration,
    origin: { kind: mutation.kind, name: mutation.name },
    untilStable: true,
    bounded: true,
    async mutate({ object, namespace, request, cluster, skip }) {
      const candidate = originalOf(object, namespace);
      if (await concerns(mutation, candidate, request.operation, namespaceReader(cluster))) {
        applyMutation(mutation, candidate);
      } else skip('the mutator does not match');
    },
  });
}
