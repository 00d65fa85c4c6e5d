// What the CustomResourceDefinitions of a folder say about a kind.
import { isRecord } from '../../../shared/json/values.ts';
import { apiVersionOf, isSameKind, kindOf } from '../../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition } from '../../../shared/kubernetes/resources.ts';
import { followField } from '../../../shared/policy/field-path.ts';
import { definedResource } from '../../../shared/simulator/kinds.ts';
import type { Folder } from '../engine.ts';

export interface CustomSchema {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly schema: Record<string, unknown>;
}

/** One for each version of each kind. */
export function customSchemasIn({ documents }: Folder): CustomSchema[] {
  return documents
    .filter(({ object }) => isSameKind(kindOf(object), CustomResourceDefinition))
    .flatMap(({ object }) => {
      const { group, kind, plural } = definedResource(object);
      const versions = [followField(object, 'spec.versions').value].flat().filter(isRecord);
      return versions.flatMap((version) => {
        const schema = followField(version, 'schema.openAPIV3Schema').value;
        const apiVersion = apiVersionOf({ group, version: String(version.name) });
        return isRecord(schema) ? { apiVersion, kind, plural, schema } : [];
      });
    });
}
