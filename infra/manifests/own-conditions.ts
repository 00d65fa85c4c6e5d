// The match conditions that keep in the cluster what none of a webhook's policies would judge, so
// that neither an outage nor an object too large for Lambda can block it.
import type { MatchCondition } from 'kubernetes-types/admissionregistration/v1.js';
import { ruleNameOf } from '../../shared/kubernetes/resource.ts';
import type { BoundPolicy } from '../../shared/policy/bind.ts';
import {
  API_SERVER_USER,
  CHANGES_WITH_FINALIZERS,
  CONTROLLER_MANAGER_USER,
  CONTROLLER_USER_PREFIX,
} from '../../shared/policy/unsent.ts';

/**
 * A condition that runs out of CEL's budget fails the call, which under `Ignore` admits the object.
 * So a request with more keys or finalizers than this is simply sent.
 */
const MOST_COMPARED = 100;
const USER = 'request.userInfo.username';
const BY_API_SERVER = `${USER} == '${API_SERVER_USER}'`;

export function ownConditionsOf(policies: readonly BoundPolicy[]): MatchCondition[] {
  const wantsApiServer = policies.some(({ declaration }) => declaration.includeApiServer);
  return unless({
    'api-server': wantsApiServer ? undefined : BY_API_SERVER,
    finalizers: onlyRemovesFinalizers(policies),
    labels: changesNoLabel(policies),
  });
}

/** The removal of a finalizer is sent: it can be the write with which an object goes. */
export function wakeConditionsOf(wake: BoundPolicy): MatchCondition[] {
  return unless({
    'api-server': wake.declaration.includeApiServer ? undefined : BY_API_SERVER,
    'dry-run': 'has(request.dryRun) && request.dryRun',
    labels: changesNoLabel([wake]),
  });
}

function unless(unsent: Record<string, string | undefined>): MatchCondition[] {
  return Object.entries(unsent).flatMap(([name, test]) =>
    test ? { name: `gatehouse.dev/${name}`, expression: `!(${test})` } : [],
  );
}

function onlyRemovesFinalizers(policies: readonly BoundPolicy[]): string | undefined {
  const updating = policies.filter(({ targets }) =>
    targets.some(({ operations }) => operations.includes('UPDATE')),
  );
  if (updating.length === 0) return undefined;
  const [before, after] = ['oldObject.metadata.finalizers', 'object.metadata.finalizers'];
  return [
    "request.operation == 'UPDATE'",
    ...mayRemoveUnjudged(updating),
    `has(${before})`,
    `size(${before}) <= ${MOST_COMPARED}`,
    `size(object) + size(oldObject) <= ${MOST_COMPARED}`,
    `(!has(${after}) || (size(${after}) < size(${before}) && ${after}.all(f, f in ${before})))`,
    equalBut('object', 'oldObject', ['metadata']),
    equalBut('object.metadata', 'oldObject.metadata', CHANGES_WITH_FINALIZERS),
  ].join(' && ');
}

/** A policy that may guard finalizers keeps its own kinds, and not those of the others in its bundle. */
function mayRemoveUnjudged(policies: readonly BoundPolicy[]): string[] {
  const guarded = policies
    .filter(({ declaration }) => !declaration.ignoresFinalizers)
    .flatMap(({ targets }) => targets.filter(({ operations }) => operations.includes('UPDATE')))
    .map(({ plural }) => plural);
  if (guarded.length === 0) return [];
  const ways = [
    `${USER} == '${CONTROLLER_MANAGER_USER}'`,
    `${USER}.startsWith('${CONTROLLER_USER_PREFIX}')`,
  ];
  if (policies.length > 1 && !guarded.includes('*'))
    ways.push(`!(request.resource.resource in ${JSON.stringify([...new Set(guarded)])})`);
  return [`(${ways.join(' || ')})`];
}

function equalBut(left: string, right: string, keys: readonly string[]): string {
  const isLeftOut = `k in ${JSON.stringify(keys)}`;
  return `${left}.all(k, ${isLeftOut} || (k in ${right} && ${left}[k] == ${right}[k])) && ${right}.all(k, ${isLeftOut} || k in ${left})`;
}

function changesNoLabel(policies: readonly BoundPolicy[]): string | undefined {
  const targets = policies.flatMap((bound) => bound.targets).filter((one) => one.subresource);
  const wantedWhole = targets.filter(({ onlyLabelChanges }) => !onlyLabelChanges);
  const names = targets
    .filter(
      ({ plural, subresource }) =>
        !wantedWhole.some(
          (other) =>
            ['*', plural].includes(other.plural) && ['*', subresource].includes(other.subresource),
        ),
    )
    .map(ruleNameOf);
  if (names.length === 0) return undefined;
  const labelsOf = (name: string) =>
    `(has(${name}.metadata.labels) ? ${name}.metadata.labels : {})`;
  const isNamed = (resource: string) =>
    `${resource} + '/' + request.subResource in ${JSON.stringify([...new Set(names)])}`;
  return [
    'has(request.subResource)',
    `(${isNamed('request.resource.resource')} || ${isNamed("'*'")})`,
    `${labelsOf('object')} == ${labelsOf('oldObject')}`,
  ].join(' && ');
}
