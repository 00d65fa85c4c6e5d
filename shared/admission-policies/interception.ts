// The narrowest webhook rules and selectors that cover some `MatchResources`. It runs at load.
import { requirementsOf } from '../kubernetes/label-selector.ts';
import type { Operation, Resource } from '../kubernetes/resource.ts';
import type { PolicyDeclaration } from '../policy/declaration.ts';
import { fits, type MatchResources, namesResource, type ResourceRule } from './resource-rules.ts';

/** Plain JSON, to spread into a policy's declaration. `matchesResources` does the rest. */
export type Reach = Pick<
  PolicyDeclaration,
  'on' | 'namespaceSelector' | 'objectSelector' | 'wantsSecrets'
>;

export interface ReachOptions {
  readonly type: 'validator' | 'mutator';
  resourceOfPlural(name: Pick<Resource, 'group' | 'version' | 'plural'>): Resource;
}

/** One resource of one rule. */
interface Slice extends Pick<Resource, 'group' | 'version' | 'plural' | 'scope'> {
  readonly subresource: string;
  readonly operations: readonly Operation[];
}

const OPERATIONS = {
  validator: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'],
  mutator: ['CREATE', 'UPDATE'],
} as const;

/** Of the requests that match both a policy's constraints and, if there is one, its binding's. */
export function reachOf(
  [constraints, binding = {}]: readonly [MatchResources, MatchResources?],
  { type, resourceOfPlural }: ReachOptions,
): Reach {
  const slicesIn = ({ resourceRules = [] }: MatchResources) =>
    resourceRules.flatMap((rule) => slicesOf(rule, OPERATIONS[type]));
  const bounds = binding.resourceRules?.length ? slicesIn(binding) : undefined;
  const exclusions = [constraints, binding].flatMap((match) => match.excludeResourceRules ?? []);
  const slices = slicesIn(constraints)
    .flatMap((slice) => bounds?.flatMap((bound) => overlap(slice, bound)) ?? slice)
    .map((slice) => exclusions.reduce(without, slice))
    .filter(({ operations }) => operations.length > 0);
  const on = [...new Map(slices.map((slice) => [JSON.stringify(slice), slice])).values()];
  const namespaces = [constraints, binding].flatMap((one) => requirementsOf(one.namespaceSelector));
  // Each may match the old object or the new, so two of them joined would say too much.
  const objects = [binding, constraints]
    .map(({ objectSelector }) => requirementsOf(objectSelector))
    .find(({ length }) => length > 0);
  return {
    on: on.flatMap((slice) => resourceOf(slice, resourceOfPlural)),
    ...(namespaces.length > 0 && { namespaceSelector: { matchExpressions: namespaces } }),
    ...(objects && { objectSelector: { matchExpressions: objects } }),
    ...(on.some(coversSecrets) && { wantsSecrets: true }),
  };
}

function slicesOf(rule: ResourceRule, possible: readonly Operation[]): Slice[] {
  const operations = possible.filter((operation) => fits(rule.operations, operation));
  return rule.apiGroups.flatMap((group) =>
    rule.apiVersions.flatMap((version) =>
      rule.resources.map((name) => {
        const [plural = '', subresource = ''] = name.split('/');
        return { group, version, plural, subresource, scope: rule.scope ?? '*', operations };
      }),
    ),
  );
}

/** The version stays the policy's, since its expressions are written for that one. */
function overlap(slice: Slice, bound: Slice): Slice[] {
  const keys = ['group', 'plural', 'subresource', 'scope'] as const;
  if (!keys.every((key) => bound[key] === '*' || fits([slice[key]], bound[key]))) return [];
  const narrowed = keys.filter((key) => slice[key] === '*').map((key) => [key, bound[key]]);
  const operations = slice.operations.filter((one) => bound.operations.includes(one));
  return [{ ...slice, ...Object.fromEntries(narrowed), operations }];
}

/** Rules cannot say "all but", so only an exclusion that covers a whole slice narrows it. */
function without(slice: Slice, exclusion: ResourceRule): Slice {
  const isCovered =
    !exclusion.resourceNames?.length &&
    fits(exclusion.apiGroups, slice.group) &&
    fits(exclusion.apiVersions, slice.version) &&
    fits([exclusion.scope ?? '*'], slice.scope) &&
    namesResource(exclusion, slice.plural, slice.subresource);
  if (!isCovered) return slice;
  return {
    ...slice,
    operations: slice.operations.filter((one) => !fits(exclusion.operations, one)),
  };
}

function resourceOf(slice: Slice, lookUp: ReachOptions['resourceOfPlural']): Resource[] {
  const { group, version, plural, subresource, operations } = slice;
  const { kind, scope: actual } = lookUp({ group, version, plural });
  if (actual !== '*' && !fits([slice.scope], actual)) return [];
  const scope = actual === '*' ? slice.scope : actual;
  return [{ group, version, plural, kind, scope, operations, ...(subresource && { subresource }) }];
}

function coversSecrets({ group, plural, subresource, scope }: Slice): boolean {
  return (
    fits([group], '') && fits([plural], 'secrets') && fits([subresource], '') && scope !== 'Cluster'
  );
}
