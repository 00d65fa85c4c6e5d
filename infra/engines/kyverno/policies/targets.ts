// The resources and operations that a policy's rules can match.
import { stringifyJson } from '../../../../shared/json/codec.ts';
import type { Operation, Resource } from '../../../../shared/kubernetes/resource.ts';
import { groupsOf } from '../../../../shared/kyverno/conditions/conditions.ts';
import { operatorNamed } from '../../../../shared/kyverno/conditions/operators.ts';
import { parseKind } from '../../../../shared/kyverno/match/kinds.ts';
import {
  type Filter,
  filtersOf,
  kindsOf,
  type Rule,
} from '../../../../shared/kyverno/model/policy.ts';
import { hasWildcard } from '../../../../shared/kyverno/values/wildcard.ts';
import { hasVariables } from '../../../../shared/kyverno/variables/substitute.ts';
import type { Folder } from '../../engine.ts';

const OPERATIONS: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];
const STREAMS = ['exec', 'attach', 'portforward', 'proxy', '*'];
const THE_OPERATION = /^\{\{\s*request\.operation\s*(\|\|\s*'\w*'\s*)?\}\}$/;

/** Each resource has its own `operations`. Pass the rules of autogen too. */
export function targetsOf(rules: readonly Rule[], folder: Folder): Resource[] {
  const targets = new Map<string, Resource>();
  for (const rule of rules) {
    for (const { kind, stated } of kindsWithOperations(rule)) {
      const wanted = (stated ?? defaultOperations(rule)).filter((each) => mayApply(rule, each));
      for (const resource of resourcesOf(kind, rule, folder)) {
        const key = JSON.stringify(resource);
        const known = targets.get(key)?.operations ?? [];
        const operations = operationsOn(resource).filter(
          (each) => wanted.includes(each) || known.includes(each),
        );
        if (operations.length > 0) targets.set(key, { ...resource, operations });
      }
    }
  }
  return [...targets.values()];
}

function kindsWithOperations({ match }: Rule) {
  const statedIn = ({ resources }: Filter) =>
    resources?.operations?.length ? resources.operations : undefined;
  const filters = filtersOf(match);
  if (!match.any?.length) {
    const stated = filters.map(statedIn).find(Boolean);
    return kindsOf(match).map((kind) => ({ kind, stated }));
  }
  // A filter without kinds is about those that the others bring.
  return filters.flatMap((filter) =>
    (filter.resources?.kinds ?? kindsOf(match)).map((kind) => ({ kind, stated: statedIn(filter) })),
  );
}

/** Kyverno also sends deletions to validations. Only a `deny` judges one without saying so. */
function defaultOperations(rule: Rule): Operation[] {
  const { validate } = rule;
  if (!validate) return ['CREATE', 'UPDATE'];
  const speaksOfIt = (validate.foreach || validate.cel) && /DELETE/.test(stringifyJson(rule));
  const loopsOverStored = validate.foreach?.some(({ list }) => !list.includes('request.object'));
  return OPERATIONS.filter(
    (each) => each !== 'DELETE' || validate.deny || speaksOfIt || loopsOverStored,
  );
}

/** False where a condition on the operation alone rules it out. */
function mayApply({ preconditions, validate, mutate }: Rule, operation: Operation): boolean {
  if (mutate && (operation === 'DELETE' || operation === 'CONNECT')) return false;
  return [preconditions, validate?.deny?.conditions].every((conditions) => {
    const { any, all = [] } = groupsOf(conditions);
    const mayHold = ({ key, operator, value }: (typeof all)[number]) =>
      !THE_OPERATION.test(String(key)) ||
      hasVariables(value) ||
      operatorNamed(operator)?.(operation, value);
    return all.every(mayHold) && (any?.some(mayHold) ?? true);
  });
}

function operationsOn({ subresource = '' }: Resource): readonly Operation[] {
  return OPERATIONS.filter((each) => each !== 'CONNECT' || STREAMS.includes(subresource));
}

function resourcesOf(written: string, rule: Rule, folder: Folder): Resource[] {
  const selector = parseKind(written);
  const widened = (part: string) => (hasWildcard(part) ? '*' : part);
  const found = folder.resourcesOfKind({
    group: widened(selector.group),
    version: widened(selector.version),
    kind: widened(selector.kind),
  });
  if (selector.subresource)
    return found.map((each) => ({ ...each, subresource: widened(selector.subresource) }));
  return found.flatMap((each) =>
    each.group === '' && each.plural === 'pods' && !rule.generate
      ? [each, { ...each, subresource: 'ephemeralcontainers' }]
      : each,
  );
}
