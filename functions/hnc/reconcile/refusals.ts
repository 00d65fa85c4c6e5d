// What a failed write means, going by the API server's answer.
import { isClusterError } from '../../../shared/index.ts';
import { OVER_QUOTA } from '../quota/limits.ts';

const BY_WEBHOOK = /^admission webhook "/;
const BY_QUOTA = /^[^"]*"[^"]*" is forbidden: (exceeded|failed|status unknown for) quota/;
const BY_RBAC = /is forbidden: [Uu]ser "/;
const ON_ITS_WAY_OUT = /because it is being terminated|resource definition is terminating/;
const TOO_LARGE = /etcdserver: request is too large|message larger than max/;

export function wordsOf(error: unknown): string {
  const { cause } = error as Error;
  return typeof cause === 'string' ? cause : '';
}

/** The object came, went or changed after it was read. */
export function lostARace(error: unknown): boolean {
  return isClusterError(error) && [404, 409].includes(error.status) && !isByWebhook(error);
}

/** The namespace or the CRD is being deleted. */
export function cameTooLate(error: unknown): boolean {
  return isClusterError(error) && !isByWebhook(error) && ON_ITS_WAY_OUT.test(wordsOf(error));
}

export function isOverQuota(error: unknown): boolean {
  const words = wordsOf(error);
  const hierarchical = BY_WEBHOOK.test(words) && words.includes(OVER_QUOTA);
  return isClusterError(error, 403) && (hierarchical || BY_QUOTA.test(words));
}

/** The server works, and knows the job, but will not have this one object. */
export function isRefusal(error: unknown): boolean {
  if (!isClusterError(error)) return false;
  if (error.status >= 500) return TOO_LARGE.test(wordsOf(error));
  if (isByWebhook(error)) return true;
  return [400, 403, 413, 422].includes(error.status) && !BY_RBAC.test(wordsOf(error));
}

function isByWebhook(error: unknown): boolean {
  return BY_WEBHOOK.test(wordsOf(error));
}
