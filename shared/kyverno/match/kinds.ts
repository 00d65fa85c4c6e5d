import type { GroupVersionKind } from '../../kubernetes/resource.ts';
import type { Review } from '../model/review.ts';
import { matchesWildcard } from '../values/wildcard.ts';

/** Any part may have wildcards. */
export interface KindSelector extends GroupVersionKind {
  /** Empty for the object itself. */
  readonly subresource: string;
}

const VERSION = /^(v\d+((alpha|beta)\d+)?|\*)$/;

/** Kinds that only a subresource sends. */
const SENT_BY: Record<string, [kind: string, subresource: string]> = {
  Scale: ['*', 'scale'],
  Eviction: ['Pod', 'eviction'],
  PodExecOptions: ['Pod', 'exec'],
  PodAttachOptions: ['Pod', 'attach'],
  PodPortForwardOptions: ['Pod', 'portforward'],
};

/** Reads `[[group/]version/]Kind[/subresource]`, where a dot may stand for the last slash. */
export function parseKind(written: string): KindSelector {
  const slashed = written.split('/');
  const parts = [...slashed.slice(0, -1), ...(slashed.at(-1) ?? '').split('.')];
  const [first = '', second = ''] = parts;
  const startsWithVersion = VERSION.test(first) && !(parts.length === 3 && VERSION.test(second));
  const isAnyKind = first === '*' && parts.length === 2 && second === second.toLowerCase();
  let omitted = 2;
  if (parts.length > 3) omitted = 0;
  else if (parts.length === 3) omitted = startsWithVersion ? 1 : 0;
  else if (parts.length === 2 && startsWithVersion && !isAnyKind) omitted = 1;
  const [group = '*', version = '*', kind = '', subresource = ''] = [
    ...Array<string>(omitted).fill('*'),
    ...parts,
  ];
  const sender = !subresource && Object.hasOwn(SENT_BY, kind) && SENT_BY[kind];
  if (sender) return { group: '*', version: '*', kind: sender[0], subresource: sender[1] };
  return { group, version, kind, subresource };
}

export function selectsKind(selector: KindSelector, request: Review['request']): boolean {
  const { kind, requestKind, resource, subResource = '' } = request;
  if (!subResource) {
    const isOfKind = fits(selector, kind) || fits(selector, requestKind);
    return isOfKind && matchesWildcard(selector.subresource, '');
  }
  // A rule for Pods also judges the containers that `kubectl debug` adds.
  const isDebugging = subResource === 'ephemeralcontainers' && selector.kind === 'Pod';
  const wanted = selector.subresource || (isDebugging ? subResource : '');
  return (
    matchesWildcard(wanted, subResource) &&
    isOfApi(selector, resource ?? kind) &&
    (matchesWildcard(selector.kind, kind.kind) || isPluralOf(selector.kind, resource?.resource))
  );
}

function fits(selector: KindSelector, sent?: GroupVersionKind | null): boolean {
  return !!sent && matchesWildcard(selector.kind, sent.kind) && isOfApi(selector, sent);
}

function isOfApi(selector: KindSelector, { group, version }: Omit<GroupVersionKind, 'kind'>) {
  return matchesWildcard(selector.group, group) && matchesWildcard(selector.version, version);
}

/** A request for a subresource names its parent by the plural alone. */
function isPluralOf(kind: string, plural = ''): boolean {
  const singular = kind.toLowerCase();
  return [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')].includes(
    plural,
  );
}
