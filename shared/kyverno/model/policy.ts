// A ClusterPolicy or Policy as it is written, and what the loader makes of it.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { ParamSource } from '../../admission-policies/params.ts';
import type { Operation } from '../../kubernetes/resource.ts';
import type { ContextEntry } from './context-entry.ts';
import type { Conditions, Mutation, PodSecurityExclusion, Validation } from './rule-bodies.ts';

export interface ResourceDescription {
  readonly kinds?: readonly string[];
  readonly name?: string;
  readonly names?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly annotations?: Readonly<Record<string, string>>;
  readonly operations?: readonly Operation[];
  readonly selector?: LabelSelector;
  readonly namespaceSelector?: LabelSelector;
}

export interface Subject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface Filter {
  readonly resources?: ResourceDescription;
  readonly subjects?: readonly Subject[];
  readonly roles?: readonly string[];
  readonly clusterRoles?: readonly string[];
}

/** `match` or `exclude`. In the old form it is itself the one filter. */
export interface Match extends Filter {
  readonly any?: readonly Filter[];
  readonly all?: readonly Filter[];
}

export interface Selection {
  readonly match: Match;
  readonly exclude?: Match;
}

export interface NamedExpression {
  readonly name: string;
  readonly expression: string;
}

/** Where a custom kind keeps its images. */
export interface ImageExtractor {
  readonly path: string;
  readonly name?: string;
  readonly key?: string;
  readonly value?: string;
  readonly jmesPath?: string;
}

/** It has one of `validate`, `mutate`, `generate` and `verifyImages`. */
export interface Rule extends Selection {
  readonly name: string;
  readonly context?: readonly ContextEntry[];
  readonly preconditions?: Conditions;
  readonly celPreconditions?: readonly NamedExpression[];
  /** By kind. */
  readonly imageExtractors?: Readonly<Record<string, readonly ImageExtractor[]>>;
  readonly skipBackgroundRequests?: boolean;
  readonly validate?: Validation;
  readonly mutate?: Mutation;
  readonly generate?: Readonly<Record<string, unknown>>;
  readonly verifyImages?: readonly Readonly<Record<string, unknown>>[];
}

export type RuleType = 'validate' | 'mutate' | 'generate' | 'verifyImages';

/** A PolicyException, as far as it concerns one policy. */
export interface Exception extends Selection {
  readonly name: string;
  /** With wildcards. */
  readonly ruleNames: readonly string[];
  readonly conditions?: Conditions;
  readonly podSecurity?: readonly PodSecurityExclusion[];
}

/** Plain JSON. Settings that have an old and a new place are in one. */
export interface LoadedPolicy {
  readonly kind: 'ClusterPolicy' | 'Policy';
  readonly name: string;
  /** Of a Policy, which applies there alone. */
  readonly namespace?: string;
  /** As written, without those of autogen. */
  readonly rules: readonly Rule[];
  /** The kinds that autogen extends Pod rules to. None if it is off. */
  readonly controllers: readonly string[];
  readonly exceptions: readonly Exception[];
  readonly failureAction: NonNullable<Validation['failureAction']>;
  readonly failureActionOverrides?: Validation['failureActionOverrides'];
  readonly failurePolicy: 'Fail' | 'Ignore';
  readonly timeoutSeconds?: number;
  readonly matchConditions?: readonly NamedExpression[];
  readonly applyRules: 'All' | 'One';
  readonly emitWarning: boolean;
  readonly admission: boolean;
  readonly background: boolean;
  /** Otherwise a test calls its failure `warn`. Admission makes no difference. */
  readonly scored: boolean;
  readonly generateExisting?: boolean;
  readonly useServerSideApply?: boolean;
  /** Where the params of `cel` rules come from. */
  readonly params?: Readonly<Record<string, ParamSource>>;
}

export function typeOf(rule: Rule): RuleType {
  if (rule.verifyImages?.length) return 'verifyImages';
  if (rule.generate) return 'generate';
  return rule.mutate ? 'mutate' : 'validate';
}

/** The filters of a `match` or `exclude`, in whichever form it is written. */
export function filtersOf(match: Match | undefined): readonly Filter[] {
  if (match?.any?.length) return match.any;
  if (match?.all?.length) return match.all;
  return match ? [match] : [];
}

export function kindsOf(match: Match | undefined): string[] {
  return filtersOf(match).flatMap(({ resources }) => resources?.kinds ?? []);
}

export function usesCel({ matchConditions, rules }: LoadedPolicy): boolean {
  return !!matchConditions || rules.some(({ validate }) => validate?.cel);
}
