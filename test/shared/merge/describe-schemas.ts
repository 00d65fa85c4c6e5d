import { mergeSchemaFrom } from '../../../shared/merge/from-openapi.ts';

const HEAD = `// Generated from the OpenAPI documents of Kubernetes 1.34: npx vitest run -u test/e2e/admission-policies
// A line is the \`MergeSchema\` of a kind, or of a type that has one. It is parsed on first use.
`;

/** Every schema that an API server publishes for its stable built-in groups, by its id. */
export async function publishedSchemas({ transport }) {
  const get = async (path) =>
    JSON.parse((await transport({ method: 'GET', path }, AbortSignal.timeout(60_000))).body);
  const schemas = {};
  for (const path of Object.keys((await get('/openapi/v3')).paths)) {
    if (!/^(api|apis\/(\w+|.+\.k8s\.io))\/v\d+$/.test(path)) continue;
    Object.assign(schemas, (await get(`/openapi/v3/${path}`)).components.schemas);
  }
  return schemas;
}

/** The text of built-in-schemas.ts. */
export function describeSchemas(schemas) {
  const table = new Map();
  const idOf = (part) => (part.allOf?.[0] ?? part).$ref?.split('/').at(-1);

  /** The name of a type's line, if it has one. */
  function named(id) {
    const [kind] = schemas[id]['x-kubernetes-group-version-kind'] ?? [];
    const name = kind
      ? [kind.group, kind.version, kind.kind].filter(Boolean).join('/')
      : id.split('.').slice(-3).join('.');
    if (!table.has(name)) {
      // Marked first, since a type may hold itself.
      table.set(name, {});
      table.set(name, mergeSchemaFrom(schemas[id], ofPart));
    }
    return table.get(name) && name;
  }

  function ofPart(part) {
    const { items } = part;
    const withKeys = items &&
      idOf(items) && { ...items, properties: schemas[idOf(items)].properties };
    const own = mergeSchemaFrom({ ...part, items: withKeys || items }, (inner) =>
      ofPart(inner === withKeys ? items : inner),
    );
    const like = idOf(part) && named(idOf(part));
    return like ? { like, ...own } : own;
  }

  // Every object has `metadata`, and a list's own has no labels.
  for (const [id, { properties, 'x-kubernetes-group-version-kind': kinds }] of Object.entries(
    schemas,
  )) {
    if (kinds && idOf(properties?.metadata ?? {})?.endsWith('.ObjectMeta')) named(id);
  }
  const lines = [...table]
    .filter(([, schema]) => schema)
    .map(([name, schema]) => `"${name}":${JSON.stringify(schema)}`)
    .sort();
  return `${HEAD}export const BUILT_IN_SCHEMAS: string = \`{\n${lines.join(',\n')}\n}\`;\n`;
}
