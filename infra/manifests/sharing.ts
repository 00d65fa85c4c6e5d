// Which policies of a bundle share a webhook. Sharing must change neither which requests leave the
// cluster, nor which of them each policy judges, nor what an outage does to any of them.

import type { RuleWithOperations } from 'kubernetes-types/admissionregistration/v1.js';
import { jsonEqual } from '../../shared/json/values.ts';
import { alternativesOf } from '../../shared/policy/alternatives.ts';
import { failurePolicyIn } from '../../shared/policy/bind.ts';
import { conditionsOnObject } from '../../shared/policy/ratchet.ts';
import {
  type Cluster,
  type Deployment,
  modeIn,
  type PlannedPolicy,
  policiesOf,
} from '../config/deployment.ts';
import { servingLambdaOf } from '../config/lambdas.ts';
import { isFromFolder } from '../config/plan-folder.ts';
import { withFoldersJoined } from './folder-webhooks.ts';
import { isOtherVersion, type PlannedWebhook, targetsOf } from './planned-webhook.ts';
import { type RequestFilter, requestFilterOf } from './rules.ts';

/** A cluster's webhooks of one type. Those of mutators are in the order in which they run. */
export function webhooksOf(
  deployment: Deployment,
  cluster: Cluster,
  type: string,
): PlannedWebhook[] {
  const own = policiesOf(deployment)
    .filter((planned) => planned.bound.policy.type === type && modeIn(cluster, planned) !== 'off')
    .flatMap(alternativesOf)
    .map((planned) => webhookOf(planned, cluster));
  const separate = withFoldersJoined(own);
  const shared = merged(separate, canShare);
  // The API server runs every mutator once before it runs any again. A function's own second pass
  // keeps to that order only in the last webhook, and only if no earlier one is to run again.
  if (!shared.slice(0, -1).some(runsAgain)) return shared;
  return merged(separate, (left, right) => !runsAgain(left) && canShare(left, right));
}

function runsAgain({ reinvocationPolicy }: PlannedWebhook): boolean {
  return reinvocationPolicy === 'IfNeeded';
}

function merged(separate: readonly PlannedWebhook[], mayJoin: typeof canShare): PlannedWebhook[] {
  const webhooks: PlannedWebhook[] = [];
  for (const own of separate) {
    // A mutator can only join the one before it, or it would run out of turn.
    const at = webhooks.findIndex(
      (other, index) =>
        (!own.reinvocationPolicy || index === webhooks.length - 1) && mayJoin(other, own),
    );
    const host = webhooks[at];
    if (host) webhooks[at] = joined(host, own);
    else webhooks.push(own);
  }
  return webhooks;
}

function webhookOf(planned: PlannedPolicy, cluster: Cluster): PlannedWebhook {
  const { bound } = planned;
  return {
    lambda: servingLambdaOf(planned),
    policies: [planned],
    failurePolicy: failurePolicyIn(modeIn(cluster, planned), bound),
    reinvocationPolicy:
      bound.policy.type === 'mutator'
        ? (bound.declaration.reinvocationPolicy ?? 'Never')
        : undefined,
    filter: requestFilterOf(planned),
  };
}

function canShare(left: PlannedWebhook, right: PlannedWebhook): boolean {
  return (
    jsonEqual(termsOf(left), termsOf(right)) &&
    ![left, right].some(needsOwnCall) &&
    !targetsOf(left).some((one) => targetsOf(right).some((other) => isOtherVersion(one, other))) &&
    (jsonEqual(left.filter.objectSelector, right.filter.objectSelector) ||
      isSentAnyway(left.filter, right.filter) ||
      isSentAnyway(right.filter, left.filter))
  );
}

/** What the API server applies to a webhook as a whole, and a function cannot apply for it. */
function termsOf({ lambda, failurePolicy, reinvocationPolicy, filter, policies }: PlannedWebhook) {
  const { namespaceSelector, matchConditions } = filter;
  const sendSecrets = policies.some(({ bound }) => bound.sendSecrets);
  return {
    lambda,
    failurePolicy,
    reinvocationPolicy,
    sendSecrets,
    namespaceSelector,
    matchConditions,
  };
}

function needsOwnCall({ policies, reinvocationPolicy }: PlannedWebhook): boolean {
  // The mutator before it may change what such a condition comes to.
  const readsObject = policies.some(
    ({ bound, config }) => conditionsOnObject({ bound, filter: config }).length > 0,
  );
  return (
    policies.some(isFromFolder) ||
    Boolean(reinvocationPolicy && readsObject) ||
    // Such a policy fails on every kind but its own, and a shared webhook would send it others.
    policies.some(({ bound }) => bound.declaration.onUnexpectedKind === 'fail')
  );
}

/** A function can apply an object selector, to requests that it gets for another policy's sake. */
function isSentAnyway(narrow: RequestFilter, wide: RequestFilter): boolean {
  const isCovered = ({ operations = [], ...resource }: RuleWithOperations) =>
    operations.every((operation) =>
      wide.rules.some(
        ({ operations: covered, ...other }) =>
          covered?.includes(operation) && jsonEqual(other, resource),
      ),
    );
  return !wide.objectSelector.matchExpressions && narrow.rules.every(isCovered);
}

function joined(host: PlannedWebhook, guest: PlannedWebhook): PlannedWebhook {
  const { rules, objectSelector } = host.filter;
  const added = guest.filter.rules.filter((rule) => !rules.some((known) => jsonEqual(known, rule)));
  const filter = {
    ...host.filter,
    rules: [...rules, ...added],
    objectSelector: jsonEqual(objectSelector, guest.filter.objectSelector) ? objectSelector : {},
  };
  return { ...host, policies: [...host.policies, ...guest.policies], filter };
}
