import * as z from 'zod';
import { appliesTo as applies } from '../../../shared/gatekeeper/apply-to.ts';
import type { Expansion } from '../../../shared/gatekeeper/expansion.ts';
import { type Match, matchesKind, matchesSource } from '../../../shared/gatekeeper/match.ts';
import type { Mutation } from '../../../shared/gatekeeper/mutation.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { action, appliesTo, MODE_OF_ACTION, nameOf, readSpec } from './spec.ts';

const text = z.string().min(1);

const expansionSpec = z.strictObject({
  applyTo: z.array(appliesTo).min(1),
  templateSource: text,
  generatedGVK: z.strictObject({ group: z.string().default(''), version: text, kind: text }),
  enforcementAction: z.union([action, z.literal('')], 'must be deny, warn or dryrun').optional(),
});

export function readExpansions(folder: Folder, documents: readonly FolderDocument[]): Expansion[] {
  const read = documents.flatMap((document) => {
    const spec = readSpec(folder, document, expansionSpec);
    if (!spec) return [];
    const expansion: Expansion = {
      name: nameOf(document),
      applyTo: spec.applyTo,
      templateSource: spec.templateSource.split('.'),
      generates: spec.generatedGVK,
      ...(spec.enforcementAction && { mode: MODE_OF_ACTION[spec.enforcementAction] }),
    };
    return [{ document, expansion }];
  });
  const all = read.map(({ expansion }) => expansion);
  for (const { document, expansion } of read) {
    if (!withAncestors([expansion], all).some((one) => feeds(expansion, one))) continue;
    const message = 'what it generates is expanded into its own input again, without end';
    folder.refuse(document, message, { path: ['spec', 'generatedGVK'] });
  }
  return all;
}

function feeds(parent: Expansion, child: Expansion): boolean {
  return child.applyTo.some((entry) => applies(entry, parent.generates));
}

function withAncestors(expansions: readonly Expansion[], all: readonly Expansion[]): Expansion[] {
  const found = new Set(expansions);
  for (const child of found) for (const parent of all) if (feeds(parent, child)) found.add(parent);
  return all.filter((one) => found.has(one));
}

/** The expansions whose results a constraint judges, with those that lead to them. */
export function expansionsFor(match: Match, all: readonly Expansion[]): Expansion[] {
  if (!matchesSource(match, 'Generated')) return [];
  const judged = all.filter(({ generates }) => matchesKind(match, generates));
  return withAncestors(judged, all);
}

/** The mutations that can reach what the expansions generate. */
export function mutationsFor(expansions: readonly Expansion[], all: readonly Mutation[]) {
  const reaches = ({ match, applyTo }: Mutation, { generates }: Expansion) =>
    matchesSource(match, 'Generated') &&
    matchesKind(match, generates) &&
    (applyTo?.some((entry) => applies(entry, generates)) ?? true);
  return all.filter((mutation) => expansions.some((expansion) => reaches(mutation, expansion)));
}
