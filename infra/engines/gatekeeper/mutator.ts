// Reads Assign, AssignMetadata, AssignImage and ModifySet, and refuses what Gatekeeper would.
import * as z from 'zod';
import { splitImage } from '../../../shared/gatekeeper/edits/image.ts';
import type { Step } from '../../../shared/gatekeeper/edits/location.ts';
import {
  type Change,
  MUTATED_OPERATIONS,
  type Mutation,
} from '../../../shared/gatekeeper/mutation.ts';
import { isRecord, jsonEqual } from '../../../shared/json/values.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { parseLocation } from './location.ts';
import { accepts, appliesTo, matchSchema, nameOf, readSpec } from './spec.ts';

const location = z.string().transform((text, { addIssue }) => {
  const parsed = parseLocation(text);
  if (typeof parsed !== 'string') return parsed;
  addIssue(parsed);
  return z.NEVER;
});

const operations = z
  .array(z.enum([...MUTATED_OPERATIONS, '*']))
  .default([])
  .transform((listed) =>
    MUTATED_OPERATIONS.filter(
      (one) => !listed.length || listed.includes('*') || listed.includes(one),
    ),
  );
const applyTo = z.array(appliesTo.extend({ operations })).min(1);

const pathTests = z
  .array(z.strictObject({ subPath: location, condition: z.enum(['MustExist', 'MustNotExist']) }))
  .default([]);

const assign = <Value extends z.ZodType>(value: Value) =>
  z
    .strictObject({
      value: value.optional(),
      fromMetadata: z.strictObject({ field: z.enum(['name', 'namespace']) }).optional(),
      externalData: z.never('external data is not supported').optional(),
    })
    .refine(
      (source) => (source.value === undefined) !== (source.fromMetadata === undefined),
      'needs either value or fromMetadata',
    )
    .transform(
      ({ value, fromMetadata }): Change =>
        fromMetadata ? { fromMetadata: fromMetadata.field } : { value },
    );

const part = (pattern: RegExp, message: string) =>
  z
    .string()
    .refine((text) => text === '' || pattern.test(text), message)
    .optional();

const imageParameters = z
  .strictObject({
    pathTests,
    assignDomain: part(/^(?:localhost|(?=.*[.:])[\w.-]+)(?::\d+)?$/, 'is not a registry’s host'),
    assignPath: part(/^[a-z0-9][a-z0-9._/-]*$/, 'is not a repository’s path'),
    assignTag: part(/^(?=.)(?::\w[\w.-]*)?(?:@[\w+.-]+:\w+)?$/, 'must be :tag or @digest'),
  })
  .refine(
    (given) => given.assignDomain || given.assignPath || given.assignTag,
    'needs assignDomain, assignPath or assignTag',
  )
  .refine(
    (given) => given.assignDomain || !splitImage(given.assignPath ?? '').domain,
    'assignPath begins like a host, so it needs assignDomain too',
  );

type Parameters = { change: Change; pathTests: z.output<typeof pathTests> };
const specWith = (parameters: z.ZodType<Parameters>) =>
  z.strictObject({ applyTo, match: matchSchema, location, parameters });

/** In the order in which Gatekeeper runs them. */
const SPECS = {
  Assign: specWith(
    z
      .strictObject({ pathTests, assign: assign(z.unknown()) })
      .transform(({ assign: change, ...rest }) => ({ change, ...rest })),
  ),
  AssignImage: specWith(
    imageParameters.transform(({ assignDomain, assignPath, assignTag, ...rest }) => ({
      change: { image: { domain: assignDomain, path: assignPath, tag: assignTag } },
      ...rest,
    })),
  ),
  AssignMetadata: specWith(
    z
      .strictObject({ assign: assign(z.string()) })
      .transform(({ assign: change }) => ({ change, pathTests: [] })),
  ).omit({ applyTo: true }),
  ModifySet: specWith(
    z
      .strictObject({
        pathTests,
        operation: z.enum(['merge', 'prune']).default('merge'),
        values: z.strictObject({ fromList: z.array(z.unknown()) }),
      })
      .transform(({ operation, values: { fromList }, ...rest }) => ({
        change: operation === 'merge' ? { merge: fromList } : { prune: fromList },
        ...rest,
      })),
  ),
};

export const MUTATOR_KINDS = Object.keys(SPECS);

export function readMutator(folder: Folder, document: FolderDocument): Mutation | undefined {
  const kind = document.object.kind as keyof typeof SPECS;
  const spec = readSpec(folder, document, SPECS[kind]);
  if (!spec) return undefined;
  const { parameters, location: steps, ...extent } = spec;
  const isMetadata = kind === 'AssignMetadata';
  // An AssignMetadata never changes a label or an annotation that is there.
  const tests = isMetadata
    ? [{ subPath: steps, condition: 'MustNotExist' } as const]
    : parameters.pathTests;
  const faults = [
    [['location'], isMetadata ? metadataFault(steps) : locationFault(steps, parameters.change)],
    [['parameters', 'pathTests'], pathTestFault(steps, tests)],
  ] as const;
  const mistakes = faults.flatMap(([path, message]) =>
    message ? [{ path: ['spec', ...path], message }] : [],
  );
  if (!accepts(folder, document, mistakes)) return undefined;
  const tested = steps.map((step, at) => {
    const test = tests.find(({ subPath }) => subPath.length === at + 1);
    return test ? { ...step, exists: test.condition === 'MustExist' } : step;
  });
  return { ...extent, kind, name: nameOf(document), location: tested, change: parameters.change };
}

function fieldOf(step: Step | undefined): string | undefined {
  return step && 'field' in step ? step.field : undefined;
}

function metadataFault(steps: readonly Step[]): string | undefined {
  const [root, map = '', key] = steps.map(fieldOf);
  return root === 'metadata' && ['labels', 'annotations'].includes(map) && key && steps.length === 3
    ? undefined
    : 'must be metadata.labels.<key> or metadata.annotations.<key>, with quotes around a key that has dots';
}

function locationFault(steps: readonly Step[], change: Change): string | undefined {
  const [before, last] = [steps.at(-2), steps.at(-1)];
  if (fieldOf(steps[0]) === 'metadata') return 'is in metadata, which only AssignMetadata changes';
  if (before && 'key' in before && before.key === fieldOf(last)) {
    return `would change ${before.key}, by which it finds the list's entry`;
  }
  if (!last || 'field' in last) return undefined;
  if (last.value === undefined) return 'cannot end in [key: *]';
  const isEntry =
    'value' in change && isRecord(change.value) && change.value[last.key] === last.value;
  return isEntry
    ? undefined
    : `ends in a list's entry, so it needs an Assign of an object whose ${last.key} is ${JSON.stringify(last.value)}`;
}

function pathTestFault(steps: readonly Step[], tests: Parameters['pathTests']): string | undefined {
  if (!tests.every(({ subPath }) => jsonEqual(subPath, steps.slice(0, subPath.length)))) {
    return 'each subPath must be the location, or its beginning';
  }
  const depthsOf = (wanted: string) =>
    tests.filter(({ condition }) => condition === wanted).map(({ subPath }) => subPath.length);
  return Math.min(...depthsOf('MustNotExist')) <= Math.max(...depthsOf('MustExist'))
    ? 'a path must exist at or below one that must not'
    : undefined;
}
