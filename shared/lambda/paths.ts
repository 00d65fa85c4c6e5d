// A webhook's path is /<function>/<cluster>/<token>. That of a bundle names its policies after the
// cluster, so that an installed webhook runs those that it was made for, whatever has been deployed
// since. They share a segment with the cluster so that the token stays where commands look for it.

export function callerSegment(cluster: string, policies: readonly string[] = []): string {
  return [cluster, ...policies].join('.');
}

export function parseCallerSegment(segment = ''): { cluster: string; policies: string[] } {
  const [cluster = '', ...policies] = segment.split('.');
  return { cluster, policies };
}
