// `match` and `exclude`.
import { type Filter, filtersOf, kindsOf, type Match, type Selection } from '../model/policy.ts';
import type { Judged, Review } from '../model/review.ts';
import { matchesAny, matchesWildcard } from '../values/wildcard.ts';
import { parseKind, selectsKind } from './kinds.ts';
import { hasAll, isNamespace, namespaceLabelsOf, namespaceOf, selects } from './labels.ts';
import { isSubject, rolesOf } from './roles.ts';

type Test = (review: Review, object: Judged) => boolean;

export interface MatchOptions {
  /** That of a Policy, outside which nothing matches. */
  readonly namespace?: string;
  /** For an exception. A rule also matches an update if it matches the stored object. */
  readonly isException?: boolean;
}

export function compileMatch(
  { match, exclude }: Selection,
  { namespace, isException }: MatchOptions = {},
): (review: Review) => boolean {
  const includes = compileBlock(match, !isException);
  const excludes = compileBlock(exclude, false);
  const fits: Test = (review, object) => includes(review, object) && !excludes(review, object);
  return (review) => {
    const { request, object, oldObject } = review;
    if (namespace !== undefined && (request.namespace !== namespace || isNamespace(review)))
      return false;
    return fits(review, object) || (!isException && !!oldObject && fits(review, oldObject));
  };
}

function compileBlock(block: Match | undefined, isRuleMatch: boolean): Test {
  const filters = filtersOf(block).map((filter) => {
    const tests = [...resourceTests(filter, isRuleMatch), ...requesterTests(filter, isRuleMatch)];
    // A rule for every kind in the selected namespaces must leave those free to be relabelled.
    if (isRuleMatch && filter.resources?.namespaceSelector && isForEveryKind(filter, block)) {
      tests.unshift((review) => !isNamespace(review));
    }
    return allOf(tests);
  });
  return block?.any?.length ? anyOf(filters) : allOf(filters);
}

/** Each filter of `any` stands alone, and those of `all` narrow each other. */
function isForEveryKind(filter: Filter, block: Match | undefined): boolean {
  const kinds = kindsOf(block?.any?.length ? filter : block).map(
    (written) => parseKind(written).kind,
  );
  return kinds.includes('*') && !kinds.includes('Namespace');
}

const NEVER: Test = () => false;

/** Nothing matches what states no criterion. */
function allOf([first = NEVER, ...rest]: readonly Test[]): Test {
  return rest.reduce<Test>(
    (left, right) => (review, object) => left(review, object) && right(review, object),
    first,
  );
}

function anyOf([first = NEVER, ...rest]: readonly Test[]): Test {
  return rest.reduce<Test>(
    (left, right) => (review, object) => left(review, object) || right(review, object),
    first,
  );
}

/** The test for a criterion, if that is stated. */
function given<T>(
  criterion: T | undefined,
  test: (criterion: T, ...args: Parameters<Test>) => boolean,
): Test[] {
  if (!criterion || (Array.isArray(criterion) && criterion.length === 0)) return [];
  return [(review, object) => test(criterion, review, object)];
}

const nameOf = ({ request }: Review, { metadata }: Judged) =>
  metadata?.name || metadata?.generateName || request.name || '';

/** What needs a read comes last. */
function resourceTests({ resources = {} }: Filter, isRuleMatch: boolean): Test[] {
  return [
    ...given(resources.kinds?.map(parseKind), (kinds, { request }) =>
      kinds.some((kind) => selectsKind(kind, request)),
    ),
    ...given(resources.operations, (operations, { request }) =>
      operations.includes(request.operation),
    ),
    ...given(resources.name, (name, review, object) =>
      matchesWildcard(name, nameOf(review, object)),
    ),
    ...given(resources.names, (names, review, object) => matchesAny(names, nameOf(review, object))),
    ...given(resources.namespaces, (names, review) => matchesAny(names, namespaceOf(review))),
    ...given(resources.annotations, (wanted, _, { metadata }) =>
      hasAll(wanted, metadata?.annotations),
    ),
    ...given(resources.selector, (selector, _, { metadata }) =>
      selects(selector, metadata?.labels),
    ),
    ...given(
      resources.namespaceSelector,
      (selector, review) =>
        (isRuleMatch && !!review.namespaceSelected && !!review.request.namespace) ||
        selects(selector, namespaceLabelsOf(review)),
    ),
  ];
}

function requesterTests({ subjects, roles, clusterRoles }: Filter, isRuleMatch: boolean): Test[] {
  const tests = [
    ...given(subjects, (wanted, { request }) =>
      wanted.some((subject) => isSubject(subject, request.userInfo, matchesWildcard)),
    ),
    ...given(roles, (wanted, review) =>
      rolesOf(review, 'roles').some((role) => matchesAny(wanted, role)),
    ),
    ...given(clusterRoles, (wanted, review) =>
      rolesOf(review, 'clusterRoles').some((role) => matchesAny(wanted, role)),
    ),
  ];
  if (!isRuleMatch) return tests;
  return tests.map((test) => (review, object) => namesNobody(review) || test(review, object));
}

/** A test that states no requester is about the object alone. */
function namesNobody({ request, supplied }: Review): boolean {
  const { username, groups } = request.userInfo;
  const roles = [supplied?.roles ?? [], supplied?.clusterRoles ?? []].flat();
  return !!supplied && !username && groups.length === 0 && roles.length === 0;
}
