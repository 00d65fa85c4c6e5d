import { fits } from '../../../shared/admission-policies/resource-rules.ts';
import { kindOf, type Resource } from '../../../shared/kubernetes/resource.ts';
import { mergeSchemaFrom } from '../../../shared/merge/from-openapi.ts';
import type { MergeSchema } from '../../../shared/merge/schema.ts';
import type { Folder } from '../engine.ts';
import { customSchemasIn } from './definitions.ts';

/** Of the folder's custom kinds among these targets, by `<apiVersion>/<kind>`. */
export function mergeSchemasFor(
  folder: Folder,
  targets: readonly Resource[],
): Record<string, MergeSchema> {
  const edited = customSchemasIn(folder).filter((custom) =>
    targets.some(
      ({ group, plural }) => fits([group], kindOf(custom).group) && fits([plural], custom.plural),
    ),
  );
  return Object.fromEntries(
    edited.map(({ apiVersion, kind, schema }) => [
      `${apiVersion}/${kind}`,
      mergeSchemaFrom(schema) ?? {},
    ]),
  );
}
