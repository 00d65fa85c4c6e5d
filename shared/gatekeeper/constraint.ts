// A constraint as a policy: what is the same whichever language its template is written in.
import type { Operation } from '../kubernetes/resource.ts';
import type { Origin, PolicyDeclaration } from '../policy/declaration.ts';
import { defineValidator, type Policy } from '../policy/define.ts';
import { after, type Eventual } from '../policy/eventual.ts';
import { type Expansion, expand, type Generated } from './expansion.ts';
import {
  type Candidate,
  type Match,
  matches,
  matchesAnyGlob,
  matchesWithoutReading,
  originalOf,
} from './match.ts';
import type { Mutation } from './mutation.ts';
import { namespaceReader } from './namespaces.ts';
import { type Context, type Review, reviewOf, type Shown } from './review.ts';

export type Mode = NonNullable<PolicyDeclaration['strictestMode']>;

export interface Constraint {
  readonly declaration: Omit<PolicyDeclaration, 'anyOf'> & { readonly origin: Origin };
  /** Without the namespace selector, if the declaration has it. */
  readonly match: Match;
  /** Checked and defaulted. */
  readonly parameters?: unknown;
  /** Its own action. That of the declaration is stricter if an expansion's is. */
  readonly mode: Mode;
  /** The globs of the namespaces in which requests, and stored objects, are not judged. */
  readonly excluded: { readonly admission: readonly string[]; readonly audit: readonly string[] };
  /** Set if scoped actions leave it to one of the two. */
  readonly onlyIn?: 'admission' | 'audit';
  /** The template's, where no webhook rule stands for them. */
  readonly operations?: readonly Operation[];
  /** Those that lead to a kind that it matches, and the mutations of what they generate. */
  readonly expansions: readonly Expansion[];
  readonly mutations: readonly Mutation[];
  readonly shows: Shown;
}

/** The templates of one language, each with its constraints. */
export type LoadedTemplates<Code> = readonly {
  readonly code: Code;
  readonly constraints: readonly Constraint[];
}[];

/** Runs a template, and gives the message of each violation. */
export type Judge = (review: Review, context: Context) => Eventual<readonly string[]>;

const NO_MATCH = 'the constraint does not match';

export function memberOf(constraint: Constraint, judge: Judge, bounded = false): [string, Policy] {
  const { kind, name } = constraint.declaration.origin;
  const validate = (context: Context) => enforce(constraint, judge, context);
  return [`${kind}/${name}`, defineValidator({ ...constraint.declaration, bounded, validate })];
}

function enforce(constraint: Constraint, judge: Judge, context: Context): Eventual<void> {
  const reason = reasonToPassOver(constraint, context);
  if (reason) return context.skip(reason);
  const judgeOne = (candidate: Candidate | Generated) =>
    after(reviewOf(candidate, context, constraint.shows), (review) =>
      after(judge(review, context), (messages) => {
        const by = 'by' in candidate ? candidate.by : undefined;
        for (const message of messages) report(message, by, constraint, context);
      }),
    );
  if (constraint.expansions.length > 0 || constraint.match.namespaceSelector) {
    return matchingCandidates(constraint, context).then(async (candidates) => {
      if (candidates.length === 0) context.skip(NO_MATCH);
      for (const candidate of candidates) await judgeOne(candidate);
    });
  }
  // Most constraints need nothing but the request.
  const versions = versionsOf(context);
  const isMatched = versions.some((one) => matchesWithoutReading(constraint.match, one));
  return isMatched ? judgeOne(versions[0]) : context.skip(NO_MATCH);
}

function report(
  message: string,
  by: Expansion | undefined,
  constraint: Constraint,
  { deny }: Context,
) {
  const mode = by?.mode ?? constraint.mode;
  const isSofter = mode !== 'enforce' && mode !== constraint.declaration.strictestMode;
  deny('', by ? `[Implied by ${by.name}] ${message}` : message, isSofter ? { mode } : undefined);
}

function reasonToPassOver(
  { onlyIn, operations, excluded }: Constraint,
  { request, namespace }: Context,
) {
  const process = request.atRest ? 'audit' : 'admission';
  if (onlyIn && onlyIn !== process) return `the constraint is scoped to ${onlyIn}`;
  if (!request.atRest && operations?.includes(request.operation) === false) {
    return `the template is not about ${request.operation}`;
  }
  if (namespace && matchesAnyGlob(excluded[process], namespace)) {
    return "Gatekeeper's Config excludes the namespace";
  }
  return undefined;
}

/** The stored object counts too, or removing a label would be a way out. */
function versionsOf({ object, oldObject, namespace }: Context): [Candidate, ...Candidate[]] {
  const original = originalOf(object, namespace);
  return oldObject ? [original, originalOf(oldObject, namespace)] : [original];
}

async function matchingCandidates(
  { match, expansions, mutations }: Constraint,
  context: Context,
): Promise<(Candidate | Generated)[]> {
  const readNamespace = namespaceReader(context.cluster);
  const versions = versionsOf(context);
  const matched = await Promise.all(versions.map((one) => matches(match, one, readNamespace)));
  const found = matched.includes(true) ? [versions[0]] : [];
  if (context.request.operation === 'DELETE') return found;
  for (const child of await expand(versions[0], expansions, mutations, readNamespace)) {
    if (await matches(match, child, readNamespace)) found.push(child);
  }
  return found;
}
