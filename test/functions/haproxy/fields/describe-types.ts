const VERSIONS = [
  'api/v1',
  'apis/apps/v1',
  'apis/discovery.k8s.io/v1',
  'apis/networking.k8s.io/v1',
];

const HEAD = `// Generated from the OpenAPI documents of Kubernetes 1.34: npx vitest run -u test/e2e/haproxy-reach
// A line is a type and its fields. \`builtIn\` in schemas.ts reads them.
`;

/** The text of built-in-types.ts, from an API server's own schemas. */
export async function describeTypes({ transport }) {
  const schemas = {};
  for (const version of VERSIONS) {
    const call = { method: 'GET', path: `/openapi/v3/${version}` };
    const { body } = await transport(call, AbortSignal.timeout(60_000));
    Object.assign(schemas, JSON.parse(body).components.schemas);
  }
  const lines = new Map();

  function named(id) {
    const { properties, 'x-kubernetes-group-version-kind': [kind] = [] } = schemas[id];
    if (!properties) return typeOf(schemas[id]);
    const name = kind
      ? [kind.group, kind.version, kind.kind].filter(Boolean).join('/')
      : id.replace(/^.*\.(\w+)\.v1\./, '$1.').replace('core.', '');
    if (!lines.has(name)) {
      const fields = Object.entries(properties).map(([key, field]) => [key, typeOf(field)]);
      lines.set(name, fields.map((pair) => pair.filter(Boolean).join(':')).join(' '));
    }
    return name;
  }

  function typeOf({ $ref, allOf, type, items, additionalProperties }) {
    if (allOf) return typeOf(allOf[0]);
    if ($ref) return named($ref.split('/').at(-1));
    if (items) return `[${typeOf(items)}]`;
    if (additionalProperties) return `{${typeOf(additionalProperties)}}`;
    return type === 'object' ? '?' : '';
  }

  // What has a list can be watched.
  for (const id of Object.keys(schemas)) if (schemas[`${id}List`]?.properties?.items) named(id);
  const text = [...lines].map((line) => line.join(' ')).sort();
  return `${HEAD}export const BUILT_IN_TYPES: string = \`\n${text.join('\n')}\n\`;\n`;
}
