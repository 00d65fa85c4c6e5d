// Gatekeeper's Config and its SyncSets.
import * as z from 'zod';
import type { GroupVersionKind } from '../../../shared/kubernetes/resource.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { glob, nameOf, readSpec } from './spec.ts';

const PROCESSES = ['webhook', 'mutation-webhook', 'audit', 'sync'] as const;

export interface Settings {
  /** The globs of the namespaces that a process leaves out. */
  excludedFrom(process: (typeof PROCESSES)[number]): string[];
  readonly synced: readonly GroupVersionKind[];
}

const types = z
  .array(z.strictObject({ group: z.string().default(''), version: z.string(), kind: z.string() }))
  .default([]);

const configSpec = z.strictObject({
  match: z
    .array(
      z.strictObject({
        excludedNamespaces: z.array(glob).default([]),
        processes: z.array(z.enum([...PROCESSES, '*'])).default([]),
      }),
    )
    .default([]),
  sync: z.strictObject({ syncOnly: types }).prefault({}),
  // Traces and statistics for Gatekeeper's own log.
  validation: z.unknown().optional(),
  readiness: z.unknown().optional(),
});

const syncSetSpec = z.strictObject({ gvks: types });

export function readSettings(
  folder: Folder,
  configs: readonly FolderDocument[],
  syncSets: readonly FolderDocument[],
): Settings {
  const specs = configs.flatMap((document) => {
    if (nameOf(document) === 'config') return readSpec(folder, document, configSpec) ?? [];
    folder.warn(document, 'it has no effect, because Gatekeeper reads only the one named config');
    return [];
  });
  return {
    excludedFrom: (process) =>
      specs
        .flatMap(({ match }) => match)
        .filter(({ processes }) => processes.includes(process) || processes.includes('*'))
        .flatMap(({ excludedNamespaces }) => excludedNamespaces),
    synced: [
      ...specs.flatMap(({ sync }) => sync.syncOnly),
      ...syncSets.flatMap((document) => readSpec(folder, document, syncSetSpec)?.gvks ?? []),
    ],
  };
}
