import { ownValue } from '../../../shared/json/values.ts';
import type { Schema } from './schemas.ts';

/** A part of a watched object. */
export interface Shape {
  readonly schema: Schema;
  /** Such as `Ingress.spec.rules[]`. */
  readonly path: string;
}

/** Everything that a value may be. None is `nil`. */
export type Shapes = readonly Shape[];

export const ANYTHING: Shapes = [{ schema: {}, path: '?' }];

/** A field's name, a list's index, or `undefined` for one that only rendering can tell. */
export type Key = string | number | undefined;

const MOST_NAMED = 12;

export function union(...all: Shapes[]): Shapes {
  return [...new Map(all.flat().map((shape) => [shape.path, shape])).values()];
}

/** A store has the name of its kind, and so has each member. */
export function listOf(shapes: Shapes): Shapes {
  return shapes.map(({ schema, path }) => ({
    schema: { type: 'array', items: schema },
    path: `[${path}]`,
  }));
}

export function membersOf(shapes: Shapes): Shapes {
  return union(...shapes.map((shape) => (shape.schema.items ? [memberOf(shape)] : ANYTHING)));
}

function memberOf({ schema, path }: Shape): Shape {
  return { schema: schema.items ?? {}, path: /^\[(.*)\]$/.exec(path)?.[1] ?? `${path}[]` };
}

/** What is at `key`. It calls `lacks` only if none of the shapes can have it. */
export function step(shapes: Shapes, key: Key, lacks: (message: string) => void): Shapes {
  const found = union(...shapes.map((shape) => inShape(shape, key)));
  const [first] = shapes;
  if (found.length > 0 || !first) return found;
  lacks(
    `${first.path} has no field ${JSON.stringify(key)}; ${remedyFor(first.schema, String(key))}`,
  );
  return ANYTHING;
}

function inShape(shape: Shape, key: Key): Shapes {
  const { type, properties, additionalProperties: others, ...marks } = shape.schema;
  if (type === 'array' && (typeof key !== 'string' || ['first', 'last'].includes(key))) {
    return [memberOf(shape)];
  }
  if (marks['x-kubernetes-embedded-resource']) return ANYTHING;
  const field = ownValue(properties, String(key));
  if (field) return [{ schema: field, path: `${shape.path}.${key}` }];
  // Liquid gives everything a size.
  if (!type || key === undefined || key === 'size') return ANYTHING;
  if (typeof others === 'object') return [{ schema: others, path: `${shape.path}.*` }];
  return others || marks['x-kubernetes-preserve-unknown-fields'] ? ANYTHING : [];
}

function remedyFor({ type, properties = {} }: Schema, key: string): string {
  if (type === 'array') return 'it is a list, so loop over it';
  const names = Object.keys(properties);
  if (names.length === 0) return 'it has no fields';
  const alike = (name: string) => name.slice(0, 3).toLowerCase() === key.slice(0, 3).toLowerCase();
  const shown = names.toSorted((a, b) => Number(alike(b)) - Number(alike(a))).slice(0, MOST_NAMED);
  return `it has ${shown.join(', ')}${names.length > shown.length ? ' and more' : ''}`;
}
