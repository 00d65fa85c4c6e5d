// From the documents of a folder to policies that are checked, with their exceptions.
import type { Permission } from '../../../../shared/cluster/permissions.ts';
import { kindOf } from '../../../../shared/kubernetes/resource.ts';
import {
  type Exception,
  kindsOf,
  type LoadedPolicy,
  type Rule,
  typeOf,
} from '../../../../shared/kyverno/model/policy.ts';
import { compileRule } from '../../../../shared/kyverno/rules/rule.ts';
import type { Path } from '../../../yaml/read.ts';
import type { Folder, FolderDocument } from '../../engine.ts';
import { accessOfEntry } from './access.ts';
import { controllersFor } from './autogen.ts';
import { celNeedsOf, faultyCel, faultyMatchConditions } from './cel.ts';
import { entriesOf } from './entries.ts';
import { type Fault, faultyExpressions } from './expressions.ts';
import { callFor, type GlobalEntry } from './global-entries.ts';
import { exceptionSpec, globalEntrySpec, policySpec } from './schema.ts';
import { specOf } from './spec.ts';

export interface ReadPolicy {
  readonly document: FolderDocument;
  readonly policy: LoadedPolicy;
  /** What its CEL reads. `accessOf` gives the rest. */
  readonly celAccess?: readonly Permission[];
  /** Its mutators read a namespace's labels, and leave the API server only its name to select by. */
  readonly mutatesInOneWebhook?: boolean;
}

/** The folder's ClusterPolicies and Policies, but for those that it refuses. */
export function readPolicies(folder: Folder): ReadPolicy[] {
  const ofKinds = (...kinds: string[]) =>
    folder.documents.filter(
      ({ object }) => kindOf(object).group === 'kyverno.io' && kinds.includes(object.kind),
    );
  const documents = ofKinds('ClusterPolicy', 'Policy');
  const exceptions = readExceptions(ofKinds('PolicyException'), documents.map(keyOf), folder);
  const globals = new Map(
    ofKinds('GlobalContextEntry').flatMap((document) => {
      const spec = specOf(globalEntrySpec, document, folder);
      return spec ? [[document.object.metadata.name ?? '', spec] as const] : [];
    }),
  );
  return documents.flatMap((document) => {
    const read = readPolicy(document, folder);
    if (!read) return [];
    const policy = { ...read, exceptions: exceptions.get(keyOf(document)) ?? [] };
    const faults = [
      ...faultyMatchConditions(policy),
      ...policy.rules.flatMap((rule, at) =>
        [...resolveEntries(rule, globals, folder), ...faultsOf(rule, policy)].map((fault) => ({
          ...fault,
          path: ['spec', 'rules', at, ...fault.path],
          message: `rule ${rule.name}: ${fault.message}`,
        })),
      ),
    ];
    for (const { message, ...spot } of faults) folder.refuse(document, message, spot);
    if (faults.length > 0) return [];
    const { params, access } = celNeedsOf(policy, document, folder);
    return { document, policy: { ...policy, params }, celAccess: access };
  });
}

function readPolicy(document: FolderDocument, folder: Folder): LoadedPolicy | undefined {
  const spec = specOf(policySpec, document, folder);
  if (!spec) return undefined;
  const { kind, metadata } = document.object;
  const rules = spec.rules as Rule[];
  const {
    admission,
    background,
    applyRules,
    emitWarning,
    useServerSideApply,
    webhookConfiguration,
  } = spec;
  if (kind === 'Policy' && !metadata.namespace) {
    folder.warn(document, 'it has no namespace, so it applies in default; state one');
  }
  return {
    ...{ admission, background, applyRules, emitWarning, useServerSideApply, rules },
    kind: kind as LoadedPolicy['kind'],
    name: metadata.name ?? '',
    namespace: kind === 'Policy' ? metadata.namespace || 'default' : undefined,
    controllers: controllersFor(rules, metadata.annotations ?? {}),
    exceptions: [],
    failureAction: spec.validationFailureAction,
    failureActionOverrides: spec.validationFailureActionOverrides,
    failurePolicy: webhookConfiguration.failurePolicy ?? spec.failurePolicy ?? 'Fail',
    timeoutSeconds: webhookConfiguration.timeoutSeconds ?? spec.webhookTimeoutSeconds,
    matchConditions: webhookConfiguration.matchConditions,
    scored: isScored(metadata.annotations),
    generateExisting: spec.generateExisting ?? spec.generateExistingOnPolicyUpdate,
  };
}

/** In a test, a resource may have this annotation as well as a policy. */
export function isScored(annotations: Record<string, string> | undefined): boolean {
  return annotations?.['policies.kyverno.io/scored'] !== 'false';
}

/** How an exception names a policy. */
function keyOf({ object: { kind, metadata } }: FolderDocument): string {
  const { name = '', namespace } = metadata;
  return kind === 'Policy' ? `${namespace || 'default'}/${name}` : name;
}

function readExceptions(
  documents: FolderDocument[],
  policyKeys: readonly string[],
  folder: Folder,
): Map<string, Exception[]> {
  const byPolicy = new Map<string, Exception[]>();
  for (const document of documents) {
    const spec = specOf(exceptionSpec, document, folder);
    if (!spec) continue;
    const { exceptions, background: _, ...rest } = spec;
    for (const { path, message } of faultyExpressions(rest.conditions, ['spec', 'conditions'])) {
      folder.refuse(document, message, { path });
    }
    const { name, namespace } = document.object.metadata;
    for (const [at, { policyName, ruleNames }] of exceptions.entries()) {
      if (!policyKeys.includes(policyName)) {
        const remedy = 'put it beside its policy, and name a Policy as namespace/name';
        folder.warn(
          document,
          `it excuses nothing of ${policyName}, which is not loaded; ${remedy}`,
          {
            path: ['spec', 'exceptions', at, 'policyName'],
          },
        );
      }
      const list = byPolicy.get(policyName) ?? [];
      list.push({ ...rest, name: [namespace, name].filter(Boolean).join('/'), ruleNames });
      byPolicy.set(policyName, list);
    }
  }
  return byPolicy;
}

/** Gives each `globalReference` its call. */
function resolveEntries(
  rule: Rule,
  globals: ReadonlyMap<string, GlobalEntry>,
  folder: Folder,
): Fault[] {
  return entriesOf(rule).flatMap(({ entry, path }) => {
    const fault = (message: string, at: Path = path) => ({
      path: at,
      message: `context entry ${entry.name}: ${message}`,
    });
    if (entry.globalReference) {
      const apiCall = callFor(entry.globalReference, globals);
      if (!apiCall)
        return fault(`put the GlobalContextEntry ${entry.globalReference.name} in the folder`);
      Object.assign(entry, { apiCall });
    }
    const access = accessOfEntry(entry, folder.params);
    return typeof access === 'string' ? fault(access) : [];
  });
}

function faultsOf(rule: Rule, policy: LoadedPolicy): Fault[] {
  const faults = [...faultyExpressions(rule), ...faultyCel(rule)];
  if (kindsOf(rule.match).length === 0)
    faults.push({ path: ['match'], message: 'it names no kinds; add some' });
  if (policy.rules.find(({ name }) => name === rule.name) !== rule) {
    faults.push({ path: ['name'], message: 'an earlier rule has this name; choose another' });
  }
  try {
    if (!rule.validate?.cel) compileRule(policy, rule, {});
  } catch (error) {
    faults.push({ path: [typeOf(rule)], message: (error as Error).message });
  }
  return faults;
}
