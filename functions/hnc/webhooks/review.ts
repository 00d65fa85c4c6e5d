import type * as z from 'zod/mini';
import { isOwnFunction, type ValidateContext } from '../../../shared/index.ts';
import { METADATA_FIELDS } from '../api/keys.ts';
import type { MetadataSpec } from '../api/kinds.ts';
import type { Params } from '../api/params.ts';
import { ForestReader } from '../forest/reader.ts';
import { faultOfEntry, type Scope, scopeOf } from '../forest/scope.ts';

export interface Review<T = unknown> extends ValidateContext<T, Params> {
  readonly scope: Scope;
  readonly reader: ForestReader;
}

/** Makes a `validate` that lets the reconciler and the bypass group through unread. */
export function unlessBypassed<T>(judge: (review: Review<T>) => Promise<void>) {
  return async (context: ValidateContext<T, Params>): Promise<void> => {
    const { request, params, place, cluster, skip } = context;
    // Members are named <entry>-<member>, and no member's name has a hyphen.
    const job = place.function.replace(/[^-]+$/, 'reconcile');
    if (isOwnFunction(request.userInfo, place.deployment, job)) return skip('the reconciler asks');
    if (params.bypassGroup && request.userInfo.groups.includes(params.bypassGroup)) {
      return skip('the requester is in bypassGroup');
    }
    const scope = scopeOf(context);
    await judge({ ...context, scope, reader: new ForestReader(cluster, scope) });
  };
}

export function excluded(namespace: string): string {
  return `${JSON.stringify(namespace)} is excluded from hierarchies; use another namespace`;
}

/** The CRD's schema normally sees to this, but a cluster may hold a laxer one. */
export function denyMalformed(review: Review<{ spec?: unknown }>, schema: z.ZodMiniType): boolean {
  const issues = schema.safeParse(review.object.spec ?? {}).error?.issues ?? [];
  for (const issue of issues) {
    const message = 'expected' in issue ? `must be of type ${issue.expected}` : 'is not allowed';
    review.deny(['spec', ...issue.path].join('.'), message, { code: 400 });
  }
  return issues.length > 0;
}

export function denyBadMetadata({ scope, deny }: Review, spec: MetadataSpec | undefined): boolean {
  const faults = METADATA_FIELDS.flatMap((field) =>
    (spec?.[field] ?? []).flatMap((entry) => faultOfEntry(scope, field, entry) ?? []),
  );
  for (const { field, message } of faults) deny(field, message, { code: 422 });
  return faults.length > 0;
}
