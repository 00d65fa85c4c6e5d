// What an API server does to a constraint's parameters, by the schema in its template.
import { copyJson, isRecord, ownValue } from '../../../shared/json/values.ts';
import { type Mistake, recordIn } from '../../yaml/mistakes.ts';
import type { Path } from '../../yaml/read.ts';
import { faultOf } from './schema-rules.ts';

export interface Settled {
  readonly value: unknown;
  readonly mistakes: Mistake[];
  /** The fields that the schema does not know, which are dropped. */
  readonly pruned: Path[];
}

type Schema = Record<string, unknown>;

/** Fills in defaults, prunes if asked to, and checks the result. */
export function settleParameters(given: unknown, schema: Schema, prunes: boolean): Settled {
  const path = ['spec', 'parameters'];
  const pruned: Path[] = [];

  function settle(stated: unknown, node: Schema, at: Path): unknown {
    const isAbsent = stated === undefined || (stated === null && !node.nullable);
    const value = isAbsent ? node.default && copyJson(node.default) : stated;
    if (Array.isArray(value)) {
      return value.map((item, index) => settle(item, recordIn(node.items), [...at, index]) ?? null);
    }
    if (!isRecord(value)) return value;
    const keepsUnknown =
      !prunes ||
      node.type !== 'object' ||
      node.additionalProperties === true ||
      node['x-kubernetes-preserve-unknown-fields'];
    const keys = new Set([...Object.keys(value), ...Object.keys(recordIn(node.properties))]);
    const entries = [...keys].map((key) => {
      const member = memberSchema(node, key);
      if (member) return [key, settle(ownValue(value, key), member, [...at, key])];
      if (!keepsUnknown) pruned.push([...at, key]);
      return [key, keepsUnknown ? value[key] : undefined];
    });
    return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
  }

  const value = settle(given, schema, path);
  return { value, pruned, mistakes: value === undefined ? [] : mistakesOf(value, schema, path) };
}

function memberSchema(node: Schema, key: string): Schema | undefined {
  return [ownValue(recordIn(node.properties), key), node.additionalProperties].find(isRecord);
}

function mistakesOf(value: unknown, schema: Schema, path: Path): Mistake[] {
  if (value === null && schema.nullable) return [];
  const message = faultOf(value, schema) ?? combinationFault(value, schema);
  if (message) return [{ path, message }];
  const inAll = schemasIn(schema.allOf).flatMap((one) => mistakesOf(value, one, path));
  if (Array.isArray(value)) {
    const items = recordIn(schema.items);
    return [...inAll, ...value.flatMap((item, at) => mistakesOf(item, items, [...path, at]))];
  }
  if (!isRecord(value)) return inAll;
  const required: string[] = Array.isArray(schema.required) ? schema.required : [];
  return [
    ...inAll,
    ...required
      .filter((key) => !Object.hasOwn(value, key))
      .map((key) => ({ path: [...path, key], message: 'is required' })),
    ...Object.entries(value).flatMap(([key, member]) =>
      mistakesOf(member, memberSchema(schema, key) ?? {}, [...path, key]),
    ),
  ];
}

function combinationFault(value: unknown, { anyOf, oneOf, not }: Schema): string | undefined {
  const fitting = (schemas: unknown) =>
    schemasIn(schemas).filter((one) => mistakesOf(value, one, []).length === 0).length;
  if (anyOf && fitting(anyOf) === 0) return 'must fit one of the schemas of anyOf';
  if (oneOf && fitting(oneOf) !== 1) return 'must fit exactly one of the schemas of oneOf';
  return not && fitting([not]) > 0 ? 'must not fit the schema of not' : undefined;
}

function schemasIn(list: unknown): Schema[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}
