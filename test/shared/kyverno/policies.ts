// Policies written as YAML, run through the loader and the code of a function.
import { parse, parseAllDocuments } from 'yaml';
import { clusterHolding, decisionsOn, policiesFrom } from '../../../infra/suites/trial.ts';
import { requestFor } from '../../../shared/review/request-for.ts';
import { builtInResources } from '../../../shared/simulator/kinds.ts';

export const yaml = (text) => parse(text);
export const objectsIn = (text) => parseAllDocuments(text).map((document) => document.toJS());

export const documentsOf = (objects) =>
  objects.map((object) => ({ object, file: 'policies.yaml', locate: () => ({ line: 1 }) }));

/** An enforced policy of one rule for Pods, unless `rule` or `spec` says otherwise. */
export function policyWith(rule, spec = {}, metadata = {}) {
  const own = typeof rule === 'string' ? yaml(rule) : rule;
  return {
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'house', ...metadata },
    spec: {
      validationFailureAction: 'Enforce',
      rules: [own]
        .flat()
        .map((each) => ({ name: 'r', match: { resources: { kinds: ['Pod'] } }, ...each })),
      ...spec,
    },
  };
}

export const pod = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { containers: [{ name: 'app', image: 'nginx:1.29' }], ...spec },
});

export function workload(kind, { spec, metadata: { labels } }) {
  const template = { template: { metadata: { labels }, spec } };
  return {
    apiVersion: kind.endsWith('Job') ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name: 'web', namespace: 'shop' },
    spec: kind === 'CronJob' ? { jobTemplate: { spec: template } } : template,
  };
}

export const load = (objects, params) => policiesFrom(documentsOf([objects].flat()), params);

/** The last decision, with `verdict` 'unsent' where no webhook would be called. */
export async function judge(objects, object, { stored = [], cluster, params, ...options } = {}) {
  const sent = requestFor(object, { resources: builtInResources(), ...options });
  const reader = { ...clusterHolding(stored), ...cluster };
  const { decisions, request } = await decisionsOn(load(objects, params), sent, reader);
  const last = decisions.at(-1) ?? { verdict: 'unsent', violations: [] };
  const messages = last.violations.map(({ message }) => message);
  const passedOver = last.verdict === 'allow' && last.reason;
  return { ...last, verdict: passedOver ? 'skip' : last.verdict, messages, object: request.object };
}

export const verdictOn = async (...args) => (await judge(...args)).verdict;
