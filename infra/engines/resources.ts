import {
  isSameKind,
  kindOf,
  type Resource,
  type UnknownObject,
} from '../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition } from '../../shared/kubernetes/resources.ts';
import { builtInResources, definedResource } from '../../shared/simulator/kinds.ts';
import type { Folder } from './engine.ts';
import type { FolderParams } from './folder-params.ts';

const fits = (wanted: string, given: string) => wanted === '*' || wanted === given;

/** Other engines ask a cluster which resource a kind is. Rules and RBAC are made without one. */
export function resourceFinders(
  objects: readonly UnknownObject[],
  { resources }: FolderParams,
): Pick<Folder, 'resourcesOfKind' | 'resourceOfPlural'> {
  const all: Resource[] = [
    ...resources.map(({ plural, scope, ...type }) => ({ ...kindOf(type), plural, scope })),
    ...objects
      .filter((object) => isSameKind(kindOf(object), CustomResourceDefinition))
      .map(definedResource),
    ...builtInResources(),
  ];
  const known = all.filter((one, at) => all.findIndex((other) => isSameKind(one, other)) === at);
  return {
    resourcesOfKind({ group, version, kind }) {
      const found = known.filter((one) => fits(group, one.group) && one.kind === kind);
      return found.length > 0
        ? found.map((one) => ({ ...one, version }))
        : [{ group, version, kind, plural: '*', scope: '*' }];
    },
    resourceOfPlural({ group, version, plural }) {
      const found = known.find((one) => one.group === group && one.plural === plural);
      return { kind: '*', scope: '*', ...found, group, version, plural };
    },
  };
}
