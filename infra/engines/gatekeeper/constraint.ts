// Reads a constraint, and works out which requests it is sent and what it may read.
import * as z from 'zod';
import type { Permission } from '../../../shared/cluster/permissions.ts';
import type { Constraint } from '../../../shared/gatekeeper/constraint.ts';
import type { Expansion } from '../../../shared/gatekeeper/expansion.ts';
import type { Match } from '../../../shared/gatekeeper/match.ts';
import type { Mutation } from '../../../shared/gatekeeper/mutation.ts';
import { READ_NAMESPACES } from '../../../shared/gatekeeper/namespaces.ts';
import type { Shown } from '../../../shared/gatekeeper/review.ts';
import { describeMistake } from '../../yaml/mistakes.ts';
import type { Folder, FolderDocument } from '../engine.ts';
import { originOf } from '../names.ts';
import { actions, enforcementInCluster, enforcementInSuite, strictestOf } from './actions.ts';
import { expansionsFor, mutationsFor } from './expansions.ts';
import { settleParameters } from './parameters.ts';
import { reachInCluster, reachInSuite } from './reach.ts';
import type { Settings } from './settings.ts';
import { accepts, matchSchema, readSpec } from './spec.ts';
import type { Template } from './template.ts';

/** What a folder's other documents mean for each of its constraints. */
export interface Surroundings {
  readonly folder: Folder;
  readonly settings: Settings;
  readonly expansions: readonly Expansion[];
  readonly mutations: readonly Mutation[];
}

/** A template whose code has been checked, with what that code turned out to need. */
export interface Prepared<Code> {
  readonly template: Template;
  readonly code: Code;
  readonly shows: Shown;
  readonly access: readonly Permission[];
  /** Set if the code objects to no other kinds than these. */
  readonly kinds?: readonly string[];
  /** Custom groups in which it looks for them. */
  readonly groups?: readonly string[];
}

const constraintSpec = z
  .strictObject({ ...actions.shape, match: matchSchema, parameters: z.unknown().optional() })
  .refine((spec) => spec.enforcementAction !== 'scoped' || spec.scopedEnforcementActions?.length, {
    path: ['enforcementAction'],
    message: 'is scoped, so it needs scopedEnforcementActions',
  });

/** `undefined` if it is refused, or applies to nothing. */
export function readConstraint(
  document: FolderDocument,
  { template, shows, access: reads, kinds, groups }: Prepared<unknown>,
  { folder, settings, ...all }: Surroundings,
): Constraint | undefined {
  const spec = readSpec(folder, document, constraintSpec, ['parameters']);
  if (!spec) return undefined;
  const parameters = readParameters(folder, document, spec.parameters, template);
  const enforcement = folder.isTrial
    ? enforcementInSuite(spec)
    : enforcementInCluster(spec, template.language === 'cel');
  if (!enforcement) {
    folder.warn(document, 'it never runs, because none of its enforcement points is in a cluster');
    return undefined;
  }
  const match = withinKinds(spec.match, kinds, groups);
  const expansions = expansionsFor(match, all.expansions);
  const mutations = mutationsFor(expansions, all.mutations);
  const excluded = settings.excludedFrom('webhook');
  const subject = { match, expansions, excluded, operations: template.operations };
  const reach = (folder.isTrial ? reachInSuite : reachInCluster)(folder, subject);
  if (reach.declared.on.length === 0) {
    const message = 'it never runs, because no request can match it';
    folder.warn(document, message, { path: ['spec', 'match'] });
    return undefined;
  }
  const matches: Match[] = [reach.match, ...mutations.map((mutation) => mutation.match)];
  const readsNamespace = shows.namespaceObject || matches.some((one) => one.namespaceSelector);
  const access = [...reads, ...(readsNamespace ? [READ_NAMESPACES] : [])];
  const overrides = enforcement.onlyIn === 'audit' ? [] : expansions.map(({ mode }) => mode);
  return {
    declaration: {
      ...reach.declared,
      origin: originOf(document.object),
      strictestMode: strictestOf([enforcement.mode, ...overrides]),
      ...(access.length > 0 && { access, judgesOffline: true }),
    },
    ...enforcement,
    ...(folder.isTrial && { operations: template.operations }),
    match: reach.match,
    parameters,
    excluded: { admission: excluded, audit: [...excluded, ...settings.excludedFrom('audit')] },
    expansions,
    mutations,
    shows,
  };
}

/** A constraint often leaves the kinds to its template, and would be sent every request. */
function withinKinds(match: Match, kinds?: readonly string[], groups?: readonly string[]): Match {
  if (!kinds) return match;
  const entries = match.kinds?.length ? match.kinds : [{}];
  const isOpen = (listed: readonly string[] = []) => listed.length === 0 || listed.includes('*');
  const narrowed = entries.map((one) => (isOpen(one.kinds) ? { ...one, kinds } : one));
  // Without a group, a kind such as Service would get a rule for Kubernetes' own alone.
  const custom = groups ? narrowed.filter(({ apiGroups }) => isOpen(apiGroups)) : [];
  return {
    ...match,
    kinds: [...narrowed, ...custom.map((one) => ({ ...one, apiGroups: groups }))],
  };
}

/** Pruning is the API server's doing, so a suite's constraints keep all their parameters. */
function readParameters(
  folder: Folder,
  document: FolderDocument,
  given: unknown,
  { schema, prunes }: Template,
): unknown {
  const { value, mistakes, pruned } = settleParameters(given, schema, prunes && !folder.isTrial);
  accepts(folder, document, mistakes);
  for (const path of pruned) {
    const message = "is dropped, because the template's schema does not have it";
    folder.warn(document, describeMistake({ path, message }), { path });
  }
  return value;
}
