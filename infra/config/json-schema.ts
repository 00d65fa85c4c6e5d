import * as z from 'zod';
import { builtInNames } from '../loaders/built-ins.ts';
import { loadDefinition } from '../loaders/load.ts';
import { strictly } from '../yaml/mistakes.ts';
import { functionSchema, orEmpty } from './function-schema.ts';
import { configSchema } from './schema.ts';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

const referTo = (name: string) => ({ $ref: `#/definitions/${name}` });
const withParamsOf = (name: string) => ({ properties: { params: referTo(`${name}-params`) } });

/** The schema that gives editors completion, with the params of the built-in that an entry names. */
export function configJsonSchema(): JsonSchema {
  const schema = convert(configSchema);
  const builtIns = builtInNames().map((name) => ({
    name,
    ...loadDefinition(name, '.').definition,
  }));
  const byKey = builtIns.map(({ name, description }) => [
    name,
    // With `use`, the key says nothing about the params.
    {
      description,
      allOf: [referTo('function')],
      if: { required: ['use'] },
      else: withParamsOf(name),
    },
  ]);
  const byUse = builtIns.map(({ name }) => ({
    if: { not: { required: ['use'], properties: { use: { const: name } } } },
    else: withParamsOf(name),
  }));
  const functions = {
    type: 'object',
    properties: Object.fromEntries(byKey),
    additionalProperties: referTo('function'),
  } as const;
  const { $schema: _, ...entry } = convert(orEmpty(functionSchema));
  return {
    ...schema,
    properties: { ...schema.properties, functions },
    definitions: {
      function: { ...entry, allOf: byUse },
      ...Object.fromEntries(
        builtIns.map(({ name, params }) => [`${name}-params`, paramsJsonSchema(params)]),
      ),
    },
  };
}

/** A function's params, as they are written in the config. */
export function paramsJsonSchema(params: z.core.$ZodType): JsonSchema {
  const { $schema: _, ...schema } = convert(strictly(params));
  return schema;
}

function convert(schema: z.core.$ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // Only `orEmpty` puts a pipe in front of an object.
      if (zodSchema instanceof z.core.$ZodPipe && jsonSchema.type === 'object') {
        Object.assign(jsonSchema, { type: ['object', 'null'] });
      }
    },
  });
}
