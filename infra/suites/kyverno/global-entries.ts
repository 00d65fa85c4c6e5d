// A test states what a GlobalContextEntry holds. Each becomes an entry that reads one object of a
// kind that only a test's cluster has, so that the loader and the policies need not know of tests.
import { isRecord } from '../../../shared/json/values.ts';
import { search } from '../../../shared/kyverno/jmespath/query.ts';
import type { FolderDocument } from '../../engines/engine.ts';
import { besideFile, objectsIn } from './files.ts';
import type { Test } from './schema.ts';

export const STATED_GROUP = 'cli.kyverno.io';
export const STATED_ENTRIES = {
  group: STATED_GROUP,
  version: 'v1',
  kind: 'Entry',
  plural: 'entries',
  scope: 'Cluster',
  verbs: ['get'],
} as const;

/** By the entry's name. With projections, it holds an object of them. */
export function globalValuesOf({ globalContextEntries }: Test, file: string): Map<string, unknown> {
  return new Map(
    globalContextEntries.map(({ name, data, resources, resourceFiles, fieldPath, projections }) => {
      const read = resourceFiles.flatMap((path) => objectsIn(besideFile(file, path)));
      const whole = data ?? [...resources, ...read];
      const root = fieldPath ? search(fieldPath, whole) : whole;
      const projected = projections.map((one) => [one.name, search(one.path, root)]);
      return [name, projected.length > 0 ? Object.fromEntries(projected) : root];
    }),
  );
}

/** Also for the entries that a rule refers to and no file has, since a value may stand in for those. */
export function withGlobalEntries(documents: readonly FolderDocument[], test: Test, file: string) {
  const stated = new Map(test.globalContextEntries.map((entry) => [entry.name, entry.projections]));
  const isEntry = ({ object }: FolderDocument) => object.kind === 'GlobalContextEntry';
  const nameOf = ({ object }: FolderDocument) => object.metadata.name ?? '';
  const kept = documents.filter((one) => !(isEntry(one) && stated.has(nameOf(one))));
  const known = [...stated.keys(), ...kept.filter(isEntry).map(nameOf)];
  const unknown = documents
    .flatMap(({ object }) => referencesIn(object.spec))
    .filter((name) => !known.some((one) => name === one || name.startsWith(`${one}.`)));
  const entries = [...new Set([...stated.keys(), ...unknown])].map((name): FolderDocument => {
    const spec = {
      apiCall: { urlPath: `/apis/${STATED_GROUP}/v1/entries/${name}` },
      projections: (stated.get(name) ?? []).map((one) => ({
        name: one.name,
        jmesPath: JSON.stringify(one.name),
      })),
    };
    const type = { apiVersion: 'kyverno.io/v2', kind: 'GlobalContextEntry' };
    return { object: { ...type, metadata: { name }, spec }, file, locate: () => ({ line: 1 }) };
  });
  return [...kept, ...entries];
}

function referencesIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const name = isRecord(value) && isRecord(value.globalReference) && value.globalReference.name;
  return typeof name === 'string' ? [name] : Object.values(value).flatMap(referencesIn);
}
