// Gatekeeper's documents, and what a cluster with their policies would decide.
import { folderParams } from '../../infra/engines/folder-params.ts';
import { readDocuments } from '../../infra/loaders/documents.ts';
import { definitionFrom } from '../../infra/loaders/load.ts';
import { loadDocuments } from '../../infra/loaders/policy-folder.ts';
import { clusterHolding, decisionsOn } from '../../infra/suites/trial.ts';
import { toYaml } from '../../infra/yaml/write.ts';
import { bindPolicy } from '../../shared/policy/bind.ts';
import { membersOf } from '../../shared/policy/loaded.ts';
import { requestFor } from '../../shared/review/request-for.ts';
import { builtInResources } from '../../shared/simulator/kinds.ts';
import { folderWith } from './files.ts';

export function gatekeeperObject(group, kind, name, spec) {
  return { apiVersion: `${group}.gatekeeper.sh/v1beta1`, kind, metadata: { name }, spec };
}

/** Of the kind `Rule`. */
export function template(target, openAPIV3Schema) {
  return {
    ...gatekeeperObject('templates', 'ConstraintTemplate', 'rule', {
      crd: { spec: { names: { kind: 'Rule' }, validation: { openAPIV3Schema } } },
      targets: [{ target: 'admission.k8s.gatekeeper.sh', ...target }],
    }),
    apiVersion: 'templates.gatekeeper.sh/v1',
  };
}

export const celCode = (source) => ({ code: [{ engine: 'K8sNativeValidation', source }] });
/** A template that objects to everything, with the value of an expression as its message. */
export const saying = (messageExpression = '"no"', schema = undefined) =>
  template(celCode({ validations: [{ expression: 'false', messageExpression }] }), schema);

export const kinds = (group, ...names) => [{ apiGroups: [group], kinds: names }];
export const constraint = (spec = {}, name = 'the-rule') =>
  gatekeeperObject('constraints', 'Rule', name, spec);
export const config = (spec) => gatekeeperObject('config', 'Config', 'config', spec);

export const PODS = { groups: [''], versions: ['v1'], kinds: ['Pod'] };

export function mutator(kind, location, parameters, { name = 'edit', ...spec } = {}) {
  const extent = kind === 'AssignMetadata' ? {} : { applyTo: [PODS] };
  return gatekeeperObject('mutations', kind, name, { ...extent, location, parameters, ...spec });
}

/** Loads documents as a deployment does, and passes each part's data through JSON as it would. */
export function loaded(objects, params = {}) {
  const documents = readDocuments([folderWith({ 'policies.yaml': toYaml(objects) })]);
  const { parts, warnings } = loadDocuments(documents, folderParams.parse(params));
  const policies = parts.flatMap((part) => {
    const stored = { ...part, data: JSON.parse(JSON.stringify(part.data)) };
    return [...membersOf(definitionFrom(part.exported, stored))].map(([name, policy]) => {
      const bound = bindPolicy(policy);
      return {
        name: `existing/${name}`,
        bound,
        filter: {},
        mode: bound.declaration.strictestMode ?? 'enforce',
      };
    });
  });
  /** `holding` is the cluster's content, or a reader. `sent` is laid over the request. */
  async function review(object, { holding = [], sent, ...options } = {}) {
    const asked = { ...requestFor(object, { resources: builtInResources(), ...options }), ...sent };
    const cluster = Array.isArray(holding) ? clusterHolding(holding) : holding;
    const { decisions, request } = await decisionsOn(policies, asked, cluster);
    const messages = decisions.flatMap(({ violations, failure }) =>
      [...violations, ...(failure ? [failure] : [])].map(({ message }) => message),
    );
    return { decisions, messages, object: request.object };
  }
  return {
    policies,
    declaration: policies[0]?.bound.declaration,
    warnings: warnings.map(({ message }) => message),
    review,
    messagesOn: async (object, options) => (await review(object, options)).messages,
  };
}

/** A declaration's targets, as `group/resource OPERATIONS`. */
export function rulesOf({ on }) {
  return on.map(
    ({ group, plural, subresource, operations }) =>
      `${[group, plural, subresource].filter(Boolean).join('/')} ${operations}`,
  );
}
