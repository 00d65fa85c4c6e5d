import type { Image } from '../kubernetes/image.ts';
import { AWS_REGION, isImageUnder, problemOfPrefix } from '../kubernetes/image-prefix.ts';

/** A repository, or a prefix of some, in one account's registry in one region. */
export interface EcrPath {
  readonly account: string;
  readonly region: string;
  readonly path: string;
}

// One registry answers to its plain, FIPS and dual-stack names, and none may be a way round.
const ECR_PATH =
  /^(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9*-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn)(?::\d+)?(?:\/(.+))?$/;

/** In a prefix, the region and the path may hold a `*`. */
export function ecrPathOf(prefix: string): EcrPath | undefined {
  if (problemOfPrefix(prefix)) return undefined;
  const spelled = prefix.replace(/\/$/, '').replace(/^[^/]+/, (host) => host.toLowerCase());
  const [, account, region, path = ''] = ECR_PATH.exec(spelled) ?? [];
  return account && region ? { account, region, path } : undefined;
}

/** The image's repository, if it is at or below one of the prefixes. */
export function repositoryAmong(image: Image, prefixes: readonly string[]): EcrPath | undefined {
  const found = ecrPathOf(`${image.registry}/${image.repository}`);
  if (!found) return undefined;
  const plain = { registry: plainHostOf(found), repository: found.path };
  const covered = prefixes
    .flatMap((prefix) => ecrPathOf(prefix) ?? [])
    .some((prefix) => isImageUnder(plain, `${plainHostOf(prefix)}/${prefix.path}`));
  return covered ? found : undefined;
}

function plainHostOf({ account, region }: EcrPath): string {
  return `${account}.dkr.ecr.${region}.amazonaws.com`;
}

export function repositoryArns(prefixes: readonly string[]): string[] {
  const arns = prefixes
    .flatMap((prefix) => ecrPathOf(prefix) ?? [])
    .flatMap(({ account, region, path }) =>
      (path ? [path, `${path}/*`] : ['*']).map(
        (name) => `arn:{partition}:ecr:${region}:${account}:repository/${name}`,
      ),
    );
  return [...new Set(arns)];
}

/** Like `isImageUnder` for any of the prefixes, and true for every name of an ECR registry. */
export function isImageAmong(image: Image, prefixes: readonly string[]): boolean {
  return (
    prefixes.some((prefix) => isImageUnder(image, prefix)) ||
    repositoryAmong(image, prefixes) !== undefined
  );
}

/** The region of a host that is ECR's beyond doubt, and so may be sent the role's password. */
export function ecrRegionOf(host: string): string | undefined {
  const region = ecrPathOf(host)?.region;
  return region && AWS_REGION.test(region) ? region : undefined;
}
