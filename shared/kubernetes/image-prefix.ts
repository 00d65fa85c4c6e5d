import { canonicalPrefix, type Image } from './image.ts';

/** Docker Hub answers to these too. */
const HUB_ALIASES = ['index.docker.io', 'registry-1.docker.io', 'registry.hub.docker.com'];

/** The one wildcard under Amazon's domains: the region of one account's registry. */
const ECR_IN_ANY_REGION =
  /^\d{12}\.dkr[.-]ecr(?:-fips)?\.[-a-z]*\*\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn)$/;
/** Stricter than a DNS label: `<account>.dkr.ecr.s3.amazonaws.com` is a bucket that anyone can name. */
export const AWS_REGION = /^[a-z]{2,4}(?:-[a-z]+)+-\d+$/;

/** Here the host names a region, and the first segment of the path the account. */
const GOOGLE_IN_ANY_REGION = /^(?:\*\.gcr\.io|[-a-z]*\*-docker\.pkg\.dev)$/;

/** Domains under which a provider's customers have names, or share one. */
const SHARED_DOMAINS = [
  'amazonaws.com amazonaws.com.cn amazonaws.eu amazonwebservices.com.cn aws cloudfront.net',
  'azurecr.io azurecr.cn azurecr.us azure.com azurewebsites.net windows.net',
  'gcr.io pkg.dev appspot.com googleapis.com run.app',
  'docker.io docker.com ghcr.io github.com github.io gitlab.com gitlab.io quay.io',
  'jfrog.io cloudsmith.io ocir.io oraclecloud.com icr.io aliyuncs.com myhuaweicloud.com',
  'tencentcloudcr.com tencentyun.com volces.com digitalocean.com ovh.net scw.cloud ionos.com',
  'workers.dev pages.dev fly.dev herokuapp.com vercel.app netlify.app ngrok.io ngrok.app',
  'nip.io sslip.io duckdns.org svc cluster.local',
].flatMap((line) => line.split(' '));
/** One label, or a country's public second level such as `co.uk`. */
const PUBLIC_SUFFIX = /^(?:[^.]*|(?:ac|co|com|edu|go|gov|ltd|me|ne|net|or|org)\.[a-z]{2})$/;

const PREFIX_RULE =
  'must be a host or host/path, such as ghcr.io or docker.io/library, with no scheme or tag';

/**
 * Whether the image is in this registry, or at or below this `host/path`. Whole segments count.
 * A `*` stands for one label of the host or a part of one, or for one later segment of the path.
 * A prefix that `imagePrefix` would refuse matches nothing.
 */
export function isImageUnder({ registry, repository }: Image, prefix: string): boolean {
  if (problemOfPrefix(prefix)) return false;
  const [host = '', ...path] = prefix.replace(/\/$/, '').split('/');
  const segments = repository.split('/');
  return (
    matchesHost(commonName(host), commonName(registry)) &&
    path.length <= segments.length &&
    path.every((segment, at) => segment === '*' || segment === segments[at])
  );
}

/** Why the text cannot be a prefix for `isImageUnder`, if it cannot. */
export function problemOfPrefix(prefix: string): string | undefined {
  if (canonicalPrefix(prefix.replaceAll('*', 'x')) === undefined) return PREFIX_RULE;
  if (!prefix.includes('*')) return undefined;
  const [host = '', ...path] = prefix.replace(/\/$/, '').split('/');
  if (path[0]?.includes('*')) {
    return `${PREFIX_RULE}; a "*" right after the host would match any account, so name one, or give the host alone`;
  }
  if (path.some((segment) => segment !== '*' && segment.includes('*'))) {
    return `${PREFIX_RULE}; in a path, "*" stands only for a whole segment`;
  }
  return host.includes('*') ? problemOfHost(host.toLowerCase(), path.length > 0) : undefined;
}

function problemOfHost(host: string, hasPath: boolean): string | undefined {
  const name = host.replace(/:\d+$/, '');
  if (ECR_IN_ANY_REGION.test(name) || (hasPath && GOOGLE_IN_ANY_REGION.test(name)))
    return undefined;
  const labels = name.split('.');
  if (labels.some((label) => label.indexOf('*') !== label.lastIndexOf('*'))) {
    return `${PREFIX_RULE}; a label of the host takes one "*"`;
  }
  const domain = labels.slice(labels.findLastIndex((label) => label.includes('*')) + 1).join('.');
  const isShared =
    PUBLIC_SUFFIX.test(domain) ||
    /\.\d+$/.test(domain) ||
    SHARED_DOMAINS.some((shared) => `.${domain}`.endsWith(`.${shared}`));
  return isShared
    ? `${PREFIX_RULE}; this "*" would match strangers' hosts or accounts. It may stand under a domain of your own, or for a region, as in <account>.dkr.ecr.*.amazonaws.com or *-docker.pkg.dev/<project>`
    : undefined;
}

function matchesHost(pattern: string, host: string): boolean {
  if (!pattern.includes('*')) return pattern === host;
  const [wanted, labels] = [pattern.split('.'), host.split('.')];
  const isEcr = ECR_IN_ANY_REGION.test(pattern.replace(/:\d+$/, ''));
  const fits = (part: string, label: string) => {
    const [start = '', end] = part.split('*');
    if (end === undefined) return part === label;
    const isAround = label.length >= part.length && label.startsWith(start) && label.endsWith(end);
    return isAround && (!isEcr || AWS_REGION.test(label));
  };
  return (
    wanted.length === labels.length && wanted.every((part, at) => fits(part, labels[at] ?? ''))
  );
}

/** One spelling for the names that reach the same registry. */
export function commonName(host: string): string {
  // A runtime reads a port as a number, so zeros before it change nothing.
  const name = host
    .toLowerCase()
    .replace(/:0+(?=\d+$)/, ':')
    .replace(/:443$/, '');
  return HUB_ALIASES.includes(name) ? 'docker.io' : name;
}
