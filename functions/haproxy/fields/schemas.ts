import { isClusterError } from '../../../shared/cluster/api.ts';
import type { ClusterReader } from '../../../shared/cluster/client.ts';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import { apiVersionOf, type Resource } from '../../../shared/kubernetes/resource.ts';
import { CustomResourceDefinition } from '../../../shared/kubernetes/resources.ts';
import { isOffline } from '../../../shared/simulator/absent-cluster.ts';
import { BUILT_IN_TYPES } from './built-in-types.ts';

/** The part of an OpenAPI schema that says which fields there are. Without `type`, any may be. */
export interface Schema {
  readonly type?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly additionalProperties?: Schema | boolean;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
}

let fieldsOfType: Map<string, string[]> | undefined;

/** `type` is a name, `[type]` for a list, `{type}` for a map, `?` for anything, or empty for a scalar. */
function builtIn(type: string): Schema | undefined {
  if (type === '') return { type: 'string' };
  if (type === '?') return {};
  if (type.startsWith('[')) return { type: 'array', items: builtIn(type.slice(1, -1)) };
  if (type.startsWith('{')) {
    return { type: 'object', additionalProperties: builtIn(type.slice(1, -1)) };
  }
  fieldsOfType ??= new Map(
    BUILT_IN_TYPES.split('\n').map((line) => {
      const [name = '', ...fields] = line.split(' ');
      return [name, fields];
    }),
  );
  const properties = fieldsOfType.get(type)?.map((field) => {
    const [name, inner = ''] = field.split(':');
    return [name, builtIn(inner)];
  });
  return properties && { type: 'object', properties: Object.fromEntries(properties) };
}

const builtInKind = (resource: Resource) => builtIn(`${apiVersionOf(resource)}/${resource.kind}`);

/** A custom kind's group has a dot. */
const mayBeCustom = (resource: Resource) => resource.group.includes('.') && !builtInKind(resource);
const definitionOf = ({ plural, group }: Resource) => `${plural}.${group}`;

export function schemaAccess(resources: readonly Resource[]): Permission[] {
  const names = resources.filter(mayBeCustom).map(definitionOf);
  return names.length > 0 ? [{ resource: CustomResourceDefinition, verbs: ['get'], names }] : [];
}

/** `undefined` where it is not known. */
export async function schemaOf(
  resource: Resource,
  cluster: ClusterReader,
): Promise<Schema | undefined> {
  if (!mayBeCustom(resource) || isOffline(cluster)) return builtInKind(resource);
  const definition = await cluster
    .get(CustomResourceDefinition, { name: definitionOf(resource) })
    .catch((error: unknown) => {
      // The grant comes with the next `install`.
      if (!isClusterError(error, 403)) throw error;
    });
  const served = definition?.spec.versions.find(({ name }) => name === resource.version);
  // The server accepts only a structural schema, whose `items` is never a list.
  const schema = served?.schema?.openAPIV3Schema as Schema | undefined;
  // A definition leaves out what every object has.
  const { apiVersion, kind, metadata } = builtIn('v1/ConfigMap')?.properties ?? {};
  const common = apiVersion && kind && metadata && { apiVersion, kind, metadata };
  return schema && { ...schema, properties: { ...schema.properties, ...common } };
}
