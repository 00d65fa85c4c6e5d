// What `validate` and `mutate` hold.
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { ContextEntry } from './context-entry.ts';

export interface Condition {
  readonly key?: unknown;
  readonly operator: string;
  readonly value?: unknown;
  readonly message?: string;
}

/** A bare list is the old form of `all`. */
export type Conditions =
  Condition[] | { readonly any?: readonly Condition[]; readonly all?: readonly Condition[] };

export type FailureAction = 'Enforce' | 'Audit';

export interface Loop {
  readonly list: string;
  readonly context?: readonly ContextEntry[];
  readonly preconditions?: Conditions;
}

/** What a rule and a turn of its `foreach` can both ask. */
export interface Check {
  readonly pattern?: unknown;
  readonly anyPattern?: readonly unknown[];
  readonly deny?: { readonly conditions?: Conditions };
  readonly foreach?: readonly (Loop & Check & { readonly elementScope?: boolean })[];
}

export interface PodSecurityExclusion {
  readonly controlName: string;
  readonly images?: readonly string[];
  readonly restrictedField?: string;
  readonly values?: readonly string[];
}

export interface PodSecurity {
  readonly level: 'privileged' | 'baseline' | 'restricted';
  readonly version?: string;
  readonly exclude?: readonly PodSecurityExclusion[];
}

export interface CelValidation {
  readonly expressions?: readonly {
    readonly expression: string;
    readonly message?: string;
    readonly messageExpression?: string;
    readonly reason?: string;
  }[];
  readonly variables?: readonly { readonly name: string; readonly expression: string }[];
  readonly paramKind?: { readonly apiVersion: string; readonly kind: string };
  readonly paramRef?: {
    readonly name?: string;
    readonly namespace?: string;
    readonly selector?: LabelSelector;
    readonly parameterNotFoundAction?: 'Allow' | 'Deny';
  };
}

export interface Validation extends Check {
  readonly message?: string;
  readonly failureAction?: FailureAction;
  readonly failureActionOverrides?: readonly {
    readonly action: FailureAction;
    readonly namespaces?: readonly string[];
    readonly namespaceSelector?: LabelSelector;
  }[];
  readonly allowExistingViolations?: boolean;
  readonly podSecurity?: PodSecurity;
  readonly cel?: CelValidation;
}

export interface Mutation {
  readonly patchStrategicMerge?: unknown;
  readonly patchesJson6902?: string;
  readonly foreach?: readonly (Loop & Mutation & { readonly order?: 'Ascending' | 'Descending' })[];
}
