import type { ListMeta } from 'kubernetes-types/meta/v1.js';
import { parseAtAnyDepth } from '../json/codec.ts';
import { apiVersionOf, type KubernetesObject, type Resource } from '../kubernetes/resource.ts';
import { type ApiCall, isClusterError } from './api.ts';
import { tokenFollower } from './continue-token.ts';
import { TOO_LARGE } from './transport.ts';

/** Which objects `cluster.list` returns, and how it reads them. */
export interface ListOptions {
  /** @default every namespace */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Asked of each object as its page arrives, so that those it refuses are never all in memory. */
  readonly where?: (object: KubernetesObject) => boolean;
  /**
   * The most objects in a page. One has fewer if it would otherwise pass 4 MB.
   * @default 500
   */
  readonly pageSize?: number;
  /** Fetch `metadata` alone, which is far less to send and parse. */
  readonly metadataOnly?: boolean;
  /** Leave out `metadata.managedFields`, which can be most of an object. An update needs none. */
  readonly withoutManagedFields?: boolean;
  /** Let the API server answer from its watch cache, which is cheap but may lag behind a write. */
  readonly cached?: boolean;
  /** If the server no longer has the list's snapshot, take the rest from a newer one. */
  readonly outlastSnapshot?: boolean;
  /**
   * The coming page ends on a name, as only RBAC's kinds can have, from which no list can go on. The
   * rest of that namespace's names that begin alike are left out.
   */
  readonly onGap?: () => void;
}

type ReadPage = (details: Pick<ApiCall, 'query' | 'headers' | 'maxBytes'>) => Promise<string>;

export const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

/** Parsed, the densest JSON takes thirty times its length. A page of one object may be larger. */
const MAX_PAGE_BYTES = 4_000_000;
const SHRINK_FACTOR = 8;

/** An API server pages by count alone, so the count follows the size of what has been read. */
export async function* readPages<T extends KubernetesObject>(
  read: ReadPage,
  resource: Resource<T>,
  options: ListOptions,
): AsyncGenerator<T[]> {
  const { labelSelector, fieldSelector, pageSize = 500 } = options;
  const headers = options.metadataOnly ? { accept: METADATA_LIST } : undefined;
  const follow = tokenFollower(options.onGap);
  let limit = pageSize;
  let next: string | undefined;

  async function readBody(): Promise<string> {
    // The watch cache knows no limit, so a list that is too large for one page is read live.
    const resourceVersion = options.cached && !next && limit === pageSize ? '0' : undefined;
    const query = { labelSelector, fieldSelector, limit: String(limit), resourceVersion };
    const maxBytes = limit > 1 ? MAX_PAGE_BYTES : undefined;
    return read({ query: { ...query, continue: next }, headers, maxBytes }).catch(askAgain);
  }

  function askAgain(error: unknown): Promise<string> {
    const renewed = options.outlastSnapshot && isClusterError(error, 410) && error.continueToken;
    if (renewed && renewed !== next) next = renewed;
    else if (limit > 1 && isClusterError(error, TOO_LARGE))
      limit = Math.ceil(limit / SHRINK_FACTOR);
    else throw error;
    return readBody();
  }

  async function readNext(): Promise<T[]> {
    const body = await readBody();
    const page = parseAtAnyDepth(body) as { items: T[] | null; metadata: ListMeta };
    next = follow(page.metadata.continue);
    // Slowly, or each large object among small ones would cost several pages that are thrown away.
    if (body.length < MAX_PAGE_BYTES / 3) limit = Math.min(limit * 2, pageSize);
    return asAskedFor(page.items ?? [], resource, options);
  }

  do yield await readNext();
  while (next);
}

function asAskedFor<T extends KubernetesObject>(
  items: T[],
  resource: Resource<T>,
  { where, withoutManagedFields }: ListOptions,
): T[] {
  const typeFields = { apiVersion: apiVersionOf(resource), kind: resource.kind };
  for (const item of items) {
    Object.assign(item, typeFields);
    if (withoutManagedFields) delete item.metadata.managedFields;
  }
  return where ? items.filter((item) => where(item)) : items;
}
