// A webhook's path is /<function>/<cluster>/<token>. That of a bundle names its policies after the
// cluster, so that an installed webhook runs those that it was made for, whatever has been deployed
// since. They share a segment with the cluster so that the token stays where commands look for it.
import { createHash } from 'node:crypto';

export function callerSegment(cluster: string, policies: readonly string[] = []): string {
  return [cluster, ...policies.map(nameInPath)].join('.');
}

export function parseCallerSegment(segment = ''): { cluster: string; policies: string[] } {
  const [cluster = '', ...policies] = segment.split('.');
  return { cluster, policies };
}

/** Starts the code that stands for a policy of a folder, whose name is too long and too free. */
export const CODE_MARK = '_';

export function nameInPath(policy: string): string {
  if (!policy.includes('/')) return policy;
  return CODE_MARK + createHash('sha256').update(policy).digest('base64url').slice(0, 8);
}
