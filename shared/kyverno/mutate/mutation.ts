import type { KubernetesObject } from '../../kubernetes/resource.ts';
import { mergeSchemaOf } from '../../merge/schema.ts';
import { compileLoop, type Nesting } from '../context/loop.ts';
import type { Fields } from '../model/result.ts';
import type { Mutation } from '../model/rule-bodies.ts';
import { resolveReferences } from '../variables/references.ts';
import type { Scope } from '../variables/scope.ts';
import { compileValue, hasVariables } from '../variables/substitute.ts';
import { applyJsonPatch } from './json-patch.ts';
import { readOverlay } from './overlay.ts';
import { compilePatchText } from './patch-text.ts';
import { mergeOverlay } from './strategic-merge.ts';

/** Gives the object as it is afterwards. The one that it is given is not edited. */
export type Mutate = (scope: Scope, object: Fields) => Fields;

export function compileMutation(mutation: Mutation, nesting: Nesting): Mutate {
  if (mutation.foreach) return compileForeach(mutation.foreach, nesting);
  if (mutation.patchesJson6902) {
    const patch = compilePatchText(mutation.patchesJson6902);
    return (scope, object) => applyJsonPatch(object, patch(scope));
  }
  const written = resolveReferences(mutation.patchStrategicMerge);
  const fixed = hasVariables(written) ? undefined : readOverlay(written);
  const render = compileValue(written);
  return (scope, object) =>
    mergeOverlay(
      object,
      fixed ?? readOverlay(render(scope)),
      mergeSchemaOf(object as Fields & KubernetesObject),
    );
}

function compileForeach(loops: NonNullable<Mutation['foreach']>, nesting: Nesting): Mutate {
  const compiled = loops.map((loop) => ({
    // Each merge puts its element first, so going backwards keeps the order.
    run: compileLoop(
      loop,
      nesting,
      loop.order ? loop.order === 'Descending' : !!loop.patchStrategicMerge,
    ),
    mutate: compileMutation(loop, { ...nesting, depth: nesting.depth + 1 }),
  }));
  return (outer, given) => {
    let object = given;
    for (const { run, mutate } of compiled) {
      const soFar = object;
      // A loop sees what the loops before it did.
      run(soFar === given ? outer : outer.binding('request.object', () => soFar), (scope) => {
        object = mutate(scope, object);
        return false;
      });
    }
    return object;
  };
}
