// A ValidatingAdmissionPolicy or a MutatingAdmissionPolicy gives one policy for each of its bindings.
import type { Permission } from '../cluster/permissions.ts';
import type { KubernetesObject } from '../kubernetes/resource.ts';
import type { MutateContext } from '../policy/context.ts';
import type { FailurePolicy, Origin, PolicyDeclaration } from '../policy/declaration.ts';
import type { Policy } from '../policy/define.ts';
import { engineSet } from '../policy/loaded.ts';
import { ERROR_IGNORED } from '../policy/run-policy.ts';
import { type CompiledPolicy, compilePolicy, type Dialect } from './compile.ts';
import type { Expressions } from './expressions.ts';
import type { Reach } from './interception.ts';
import { findParams, type ParamSource } from './params.ts';
import { type MatchResources, matchesResources } from './resource-rules.ts';

export interface Binding {
  readonly name: string;
  readonly reach: Reach;
  /** The policy's constraints, and the binding's own. */
  readonly matches: readonly MatchResources[];
  readonly mode: NonNullable<PolicyDeclaration['strictestMode']>;
  readonly params?: ParamSource;
  readonly access: readonly Permission[];
}

export interface BoundDocument {
  readonly origin: Origin;
  readonly spec: Expressions & {
    readonly failurePolicy: FailurePolicy;
    readonly reinvocationPolicy?: PolicyDeclaration['reinvocationPolicy'];
  };
  readonly bindings: readonly Binding[];
}

export const AS_API_SERVER: Dialect = { asApiServer: true };

export interface Member {
  readonly spec: BoundDocument['spec'];
  readonly binding: Binding;
  readonly declaration: PolicyDeclaration;
  /** A cold start compiles only the policies that its request concerns. */
  compiled(): CompiledPolicy;
}

export function setOf(documents: readonly BoundDocument[], define: (member: Member) => Policy) {
  const members = documents.flatMap(({ origin, spec, bindings }) => {
    let policy: CompiledPolicy | undefined;
    const compiled = () => (policy ??= compilePolicy(spec, AS_API_SERVER));
    return bindings.map((binding) => {
      const { reach, access, mode: strictestMode } = binding;
      const declaration = {
        ...reach,
        ...(access.length > 0 && { access, judgesOffline: true }),
        origin,
        strictestMode,
        failurePolicy: spec.failurePolicy,
        bounded: true,
      };
      const key = `${origin.kind}Binding/${binding.name}`;
      return [key, define({ spec, binding, declaration, compiled })] as const;
    });
  });
  return engineSet(members);
}

type Context = MutateContext<KubernetesObject, unknown>;

/**
 * Calls `judge` with each params object, if the binding matches the request. `judge` says whether
 * the match conditions held. The result is why no params could be looked for or found, if so.
 */
export async function forEachParams(
  { matches, params }: Binding,
  context: Context,
  judge: (params: KubernetesObject | null) => Promise<boolean>,
): Promise<string[]> {
  if (!matches.every((match) => matchesResources(match, context))) {
    context.skip('its rules and selectors do not match');
    return [];
  }
  const found = params ? await findParams(params, context) : { objects: [null] };
  if ('fault' in found) return [found.fault];
  let matched = false;
  for (const object of found.objects) matched = (await judge(object)) || matched;
  if (!matched) {
    context.skip(found.objects.length > 0 ? 'a match condition is false' : 'it has no params');
  }
  return [];
}

/** Under `Ignore` an API server says nothing of these. They must not look like a pass. */
export function ignoreErrors(errors: readonly string[], { skip, log }: Context): void {
  if (errors.length === 0) return;
  log('an error was ignored, as failurePolicy says', { errors });
  skip(`${ERROR_IGNORED}: ${errors[0]}`);
}
