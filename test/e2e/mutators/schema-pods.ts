import fc from 'fast-check';
import {
  ANNOTATIONS,
  BESIDE,
  IN_A_POD_WITH,
  NEVER_VALID,
  UNIONS,
  USUAL_VOLUMES,
  VALUES,
  WANTED,
} from './schema-values.ts';

/** The mutators read these, so they are set far more often than the rest. */
const EAGER =
  /^(SecurityContext|PodSecurityContext|ResourceRequirements|Capabilities)\.|\.(securityContext|resources|ports|volumeMounts|initContainers|imagePullPolicy|restartPolicy|terminationGracePeriodSeconds|os)$/;

/** Seeded by fast-check. */
export function dice() {
  const [stream] = fc.sample(fc.noBias(fc.infiniteStream(fc.noBias(fc.nat()))), 1);
  const below = (bound) => stream.next().value % bound;
  return {
    below,
    chance: (percent) => below(100) < percent,
    one: (items) => items[below(items.length)],
  };
}

/** Draws Pods from the `components.schemas` of the server's OpenAPI document for `v1`. */
export function podsFrom(schemas, { chance, one, below }) {
  const types = new Map(
    Object.entries(schemas).map(([name, type]) => [name.split('.').at(-1), type]),
  );
  const typeOf = (schema) => {
    const { $ref, allOf } = schema.items ?? schema;
    return ($ref ?? allOf?.[0].$ref)?.split('.').at(-1);
  };
  const propertiesOf = (type) =>
    type === 'ObjectMeta' ? [] : Object.entries(types.get(type)?.properties ?? {});

  /** Each `Type.field` that a Pod spec can hold, with the ways to it. */
  const routes = new Map();
  (function explore(type, route) {
    for (const [field, schema] of propertiesOf(type)) {
      const id = `${type}.${field}`;
      if (NEVER_VALID.includes(id)) continue;
      routes.set(id, [...(routes.get(id) ?? []), [...route, id]]);
      explore(typeOf(schema), [...route, id]);
    }
  })('PodSpec', []);

  function drawObject(type, [aim, ...rest], density) {
    const required = [...(types.get(type).required ?? []), ...(WANTED[type] ?? [])];
    const optional = propertiesOf(type)
      .map(([field]) => field)
      .filter((field) => !required.includes(field));
    const chosen = UNIONS.includes(type)
      ? [aim?.split('.')[1] ?? one(optional)]
      : optional.filter((field) => {
          const id = `${type}.${field}`;
          return id === aim || (routes.has(id) && chance(EAGER.test(id) ? 3 * density : density));
        });
    const fields = [...required, ...chosen];
    const drawn = fields.map((field) => {
      const id = `${type}.${field}`;
      return [
        field,
        drawValue(id, types.get(type).properties[field], id === aim ? rest : [], density),
      ];
    });
    return Object.assign(
      Object.fromEntries(drawn),
      ...fields.map((field) => BESIDE[`${type}.${field}`]),
    );
  }

  function drawValue(id, schema, route, density) {
    const type = typeOf(schema);
    const isObject = propertiesOf(type).length > 0;
    const known = VALUES[id] ?? (isObject ? undefined : VALUES[id.split('.')[1]]);
    if (known) return one(known);
    const item = (aimed) =>
      isObject ? drawObject(type, aimed, density) : drawScalar(schema.items ?? schema, type);
    if (schema.type !== 'array') return item(route);
    return [item(route), ...(isObject && chance(2 * density) ? [item([])] : [])];
  }

  function drawScalar(schema, type) {
    if (schema.enum) return one(schema.enum);
    if (type === 'Quantity') return '1';
    return { boolean: chance(50), integer: 1 + below(2), object: { a: 'a' } }[schema.type] ?? 'a';
  }

  return {
    fields: [...routes.keys()],
    /** A Pod that has this field, if one is given, and each other with a chance of `density` percent. */
    draw(field, density) {
      const route = field ? one(routes.get(field)) : [];
      const spec = Object.assign(
        drawObject('PodSpec', route, density),
        ...route.map((id) => IN_A_POD_WITH[id]),
      );
      if (/volumeMounts|volumeDevices|fileKeyRef/.test(JSON.stringify(spec))) {
        spec.volumes = [...(spec.volumes ?? []), ...USUAL_VOLUMES];
      }
      const annotations = chance(density) ? one(ANNOTATIONS) : undefined;
      const metadata = { name: 'generated', annotations };
      return JSON.parse(JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata, spec }));
    },
    /** Each `Type.field` that the spec holds. */
    fieldsIn: function fieldsIn(value, type = 'PodSpec') {
      return propertiesOf(type).flatMap(([field, schema]) =>
        (value[field] ?? undefined) === undefined
          ? []
          : [
              `${type}.${field}`,
              ...[value[field]].flat().flatMap((each) => fieldsIn(each, typeOf(schema))),
            ],
      );
    },
  };
}

/** Takes out what the server objects to: the field of its first cause, or the nearest that is there. */
export function removeCause(pod, status) {
  const path = status.details?.causes?.[0]?.field?.match(/[^.[\]]+/g) ?? [];
  let [holder, key] = [];
  let value = pod;
  for (const step of path) {
    if (typeof value !== 'object' || value[step] === undefined) break;
    [holder, key, value] = [value, step, value[step]];
  }
  if (!holder || holder === pod) return false;
  if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else delete holder[key];
  return true;
}
