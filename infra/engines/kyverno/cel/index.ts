// The group policies.kyverno.io, whose policies are written in CEL.
import { ownValue } from '../../../../shared/json/values.ts';
import { kindOf } from '../../../../shared/kubernetes/resource.ts';
import type { EnginePart, Folder } from '../../engine.ts';
import { generatorParts } from '../generate/part.ts';
import { readMutating, readValidating } from './admitting.ts';
import { readExceptions } from './exceptions.ts';
import { readGenerating } from './generating.ts';
import { readImageValidating } from './image-validating.ts';
import { partsOf } from './parts.ts';
import type { ReadPolicy } from './read.ts';

export const CEL_GROUP = 'policies.kyverno.io';

/** Each also has a form whose name starts with `Namespaced`. */
const READERS = {
  ValidatingPolicy: readValidating,
  MutatingPolicy: readMutating,
  ImageValidatingPolicy: readImageValidating,
  GeneratingPolicy: readGenerating,
};

/** The folder's policies of the group, but for those that it refuses. */
export function readCelPolicies(folder: Folder): ReadPolicy[] {
  const own = folder.documents.filter(({ object }) => kindOf(object).group === CEL_GROUP);
  const exceptions = readExceptions(
    own.filter(({ object }) => object.kind === 'PolicyException'),
    folder,
  );
  return own.flatMap((document) => {
    const { kind } = document.object;
    const read = ownValue(READERS, kind.replace(/^Namespaced/, ''));
    if (read) return read({ folder, document, exceptions }) ?? [];
    const remedy = kind.endsWith('DeletingPolicy')
      ? 'deleting on a schedule needs a controller; use a CronJob, or a job in TypeScript'
      : `this kind is not supported; use one of ${Object.keys(READERS).join(', ')}`;
    if (kind !== 'PolicyException') folder.refuse(document, remedy, { path: ['kind'] });
    return [];
  });
}

export function loadCelKinds(folder: Folder): EnginePart[] {
  const policies = readCelPolicies(folder);
  return [
    ...partsOf(policies.flatMap(({ members }) => members)),
    ...generatorParts(policies.flatMap(({ generator }) => generator ?? [])),
  ];
}
