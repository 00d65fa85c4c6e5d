// What Gatekeeper's kinds have in common, and how a document is held against its schema.

import * as z from 'zod';
import { withoutNulls } from '../../../shared/json/without-nulls.ts';
import { isLabelValue, isQualifiedName } from '../../../shared/kubernetes/names.ts';
import { describeMistake, type Mistake, mistakesIn } from '../../yaml/mistakes.ts';
import type { Path } from '../../yaml/read.ts';
import type { Folder, FolderDocument } from '../engine.ts';

export const glob = z.string().regex(/^\*?[^*]*\*?$/, 'may have a * only at its start and its end');

const labelKey = z.string().refine(isQualifiedName, 'is not a valid label key');
const labelValue = z.string().refine(isLabelValue, 'is not a valid label value');

const requirement = z
  .strictObject({
    key: labelKey,
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(labelValue).optional(),
  })
  .refine(
    ({ operator, values }) => operator.endsWith('In') === Boolean(values?.length),
    'In and NotIn need values, and the other operators take none',
  );

const selector = z.strictObject({
  matchLabels: z.record(labelKey, labelValue).optional(),
  matchExpressions: z.array(requirement).optional(),
});

const names = z.array(z.string());

export const matchSchema = z
  .strictObject({
    kinds: z.array(z.strictObject({ apiGroups: names, kinds: names }).partial()),
    scope: z.enum(['*', 'Cluster', 'Namespaced']),
    namespaces: z.array(glob),
    excludedNamespaces: z.array(glob),
    labelSelector: selector,
    namespaceSelector: selector,
    name: glob,
    source: z.enum(['All', 'Original', 'Generated']),
  })
  .partial()
  .default({});

const exactNames = z
  .array(z.string().refine((name) => !name.includes('*'), 'takes no wildcard'))
  .min(1);

export const appliesTo = z.strictObject({
  groups: exactNames,
  versions: exactNames,
  kinds: exactNames,
});

export const action = z.enum(['deny', 'warn', 'dryrun']);
export const MODE_OF_ACTION = { deny: 'enforce', warn: 'warn', dryrun: 'audit' } as const;

/** These hold a user's own data, in which a null may be meant. */
const FREE_FORM = ['value', 'fromList', 'openAPIV3Schema'];

/** A document's `spec`, or `undefined` once the folder has been told what is wrong with it. */
export function readSpec<S extends z.ZodType>(
  folder: Folder,
  document: FolderDocument,
  schema: S,
  freeForm = FREE_FORM,
): z.output<S> | undefined {
  const source = withoutNulls(document.object.spec ?? {}, freeForm);
  return readPart(folder, { document, source, path: ['spec'] }, schema);
}

/** A part of a document that has not been checked, with where it is written. */
export interface Part {
  readonly document: FolderDocument;
  readonly source: unknown;
  readonly path: Path;
}

export function readPart<S extends z.ZodType>(
  folder: Folder,
  { document, source, path }: Part,
  schema: S,
): z.output<S> | undefined {
  const isSound = accepts(folder, document, mistakesIn(schema, source, path));
  return isSound ? schema.parse(source) : undefined;
}

/** Refuses the document for each mistake, and says whether there was none. */
export function accepts(
  folder: Folder,
  document: FolderDocument,
  mistakes: readonly Mistake[],
): boolean {
  for (const mistake of mistakes) folder.refuse(document, describeMistake(mistake), mistake);
  return mistakes.length === 0;
}

export function nameOf({ object }: FolderDocument): string {
  return object.metadata.name ?? '';
}
