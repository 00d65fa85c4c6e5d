// The steps that all kinds have in common, up to what a kind itself does.
import type { Dialect } from '../../admission-policies/compile.ts';
import { meetsConditions, type Subject } from '../../admission-policies/evaluate.ts';
import { matchesResources } from '../../admission-policies/resource-rules.ts';
import type { Bindings } from '../../cel/index.ts';
import { isSameKind, type KubernetesObject } from '../../kubernetes/resource.ts';
import { Namespace, Secret } from '../../kubernetes/resources.ts';
import { redactorFor } from '../../policy/redact.ts';
import { withTemplatesShown } from './autogen.ts';
import { kyvernoBindings, type Outside } from './bindings.ts';
import { type Compiled, compiledPolicy, withVariablesKept } from './compiled.ts';
import { type Allowances, applyExceptions } from './exceptions.ts';
import { type CelPolicy, type CelResult, errorResult } from './policy.ts';

/** A request that a policy matches, and that no exception settles. */
export interface Matched {
  /** Its match conditions have held, so it has none. */
  readonly compiled: Compiled;
  readonly bindings: Bindings;
  readonly allowances: Allowances;
  /** The request as the policy sees it. */
  readonly subject: Subject;
  /** Under autogen: the request as it was sent. */
  readonly controller?: Subject;
}

export interface Action {
  readonly dialect: Dialect;
  run(matched: Matched): Promise<CelResult>;
}

const skipped = (message: string): CelResult => ({ status: 'skip', message });

/**
 * Applies a policy to a request, whose namespace its `namespaceSelector` is taken to select. It
 * edits nothing, and throws only if the cluster or a registry gives no answer.
 */
export async function applyPolicy(
  policy: CelPolicy,
  action: Action,
  sent: Subject,
  outside: Outside = {},
): Promise<CelResult> {
  const secrets: (readonly KubernetesObject[])[] = [];
  const result = await resultOf(policy, action, sent, {
    ...outside,
    onRead(resource, found, name) {
      if (isSameKind(resource, Secret)) secrets.push(found);
      outside.onRead?.(resource, found, name);
    },
  });
  if (secrets.length === 0) return result;
  const { message, annotations } = result;
  return { ...result, ...redactorFor(secrets.flat())({ message, annotations }) };
}

async function resultOf(policy: CelPolicy, action: Action, sent: Subject, outside: Outside) {
  const how = howMatched(policy, sent);
  if (!how) return skipped('its rules and selectors do not match');
  const isDirect = how === 'directly';
  const allowances = await applyExceptions(policy, sent, outside);
  if ('status' in allowances) return allowances;

  const subject = isDirect ? sent : withTemplatesShown(sent);
  const compiled = withVariablesKept(compiledPolicy(policy, action.dialect));
  const bindings = {
    ...kyvernoBindings(policy, compiled, subject, outside),
    exceptions: allowances,
  };
  const conditions = await meetsConditions(compiled, bindings);
  if ('error' in conditions) return errorResult(conditions.error);
  if (!conditions.value) return skipped('a match condition is false');
  return action.run({
    compiled: { ...compiled, matchConditions: [] },
    bindings,
    allowances,
    subject,
    controller: isDirect ? undefined : sent,
  });
}

export function howMatched(
  policy: CelPolicy,
  sent: Subject,
): 'directly' | 'by autogen' | undefined {
  const { match, autogen } = policy;
  if (!isInScope(policy, sent)) return undefined;
  if (!match || matchesResources(match, sent)) return 'directly';
  return autogen && matchesResources(autogen, sent) ? 'by autogen' : undefined;
}

function isInScope({ origin: { namespace }, match }: CelPolicy, { request }: Subject): boolean {
  if (namespace === undefined || !match) return true;
  return request.namespace === namespace && !isSameKind(request.kind, Namespace);
}
