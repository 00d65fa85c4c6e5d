import { expect, test } from 'vitest';
import { imagePrefix, isImageUnder, parseImage } from '../../../shared/index.ts';

const EKS = '602401143452.dkr.ecr.*.amazonaws.com';

test.each([
  [EKS, '602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/coredns', true],
  [EKS, '602401143452.dkr.ecr.us-gov-west-1.amazonaws.com:443/eks/coredns', true],
  [EKS, '111122223333.dkr.ecr.eu-west-1.amazonaws.com/app', false],
  [EKS, '602401143452.dkr.ecr.s3.amazonaws.com/app', false],
  [EKS, '602401143452.dkr.ecr.s3-us-west-2.amazonaws.com/app', false],
  [EKS, '602401143452.dkr.ecr.s3.eu-west-1.amazonaws.com/app', false],
  [EKS, '602401143452.dkr.ecr.eu-west-1.amazonaws.com.other.example/app', false],
  [EKS, '602401143452.dkr.ecr.other.example/x.amazonaws.com/app', false],
  [`${EKS}:5000`, '602401143452.dkr.ecr.s3.amazonaws.com:5000/app', false],
  [
    '602401143452.dkr.ecr.eu-*.amazonaws.com',
    '602401143452.dkr.ecr.eu-west-1.amazonaws.com/a',
    true,
  ],
  [
    '602401143452.dkr.ecr.eu-*.amazonaws.com',
    '602401143452.dkr.ecr.us-west-1.amazonaws.com/a',
    false,
  ],
  ['*-docker.pkg.dev/acme', 'europe-west1-docker.pkg.dev/acme/apps/web', true],
  ['*-docker.pkg.dev/acme', 'europe-west1-docker.pkg.dev/acme-other/apps/web', false],
  ['*.gcr.io/acme', 'eu.gcr.io/acme/web', true],
  ['*.acme.example', 'EU.acme.example/web', true],
  ['*.acme.example', 'acme.example/web', false],
  ['*.acme.example', 'a.b.acme.example/web', false],
  ['*.acme.example', 'eu.acme.example:5000/web', false],
  ['*.acme.example', 'other.example/eu.acme.example/web', false],
  ['ghcr.io/acme/*', 'ghcr.io/acme/team/web', true],
  ['ghcr.io/acme/*', 'ghcr.io/acme', false],
  ['ghcr.io/acme/*/release', 'ghcr.io/acme/web/release', true],
  ['ghcr.io/acme/*/release', 'ghcr.io/acme/web/debug', false],
  ['docker.io/bitnami', 'registry-1.docker.io/bitnami/redis', true],
  ['registry-1.docker.io', 'nginx', true],
  ['ghcr.io', 'ghcr.io:443/acme/web', true],
  ['ghcr.io', 'ghcr.io:0443/acme/web', true],
  ['registry.example:5000', 'registry.example:05000/web', true],
])('%s covers %s: %j', (prefix, reference, covers) => {
  expect(imagePrefix.safeParse(prefix).success).toBe(true);
  expect(isImageUnder(parseImage(reference), prefix)).toBe(covers);
});

test.each([
  ...[
    '*.dkr.ecr.eu-west-1.amazonaws.com',
    '6024*.dkr.ecr.eu-west-1.amazonaws.com',
    '602401143452.dkr.ecr.*.*.amazonaws.com',
    '602401143452.dkr.ecr.eu-west-1.amazonaws.*',
    'acme*.azurecr.io',
    '*.jfrog.io/acme',
    '*.gcr.io',
    '*-docker.pkg.dev',
    '*.io',
    '*.co.uk',
    '*acme.example',
    'registry.*.com',
    '*.0.0.1',
  ].map((prefix) => [prefix, "would match strangers' hosts or accounts"]),
  ['ghcr.io/*', 'would match any account'],
  ['ghcr.io/acme*', 'would match any account'],
  ['ghcr.io/acme/web-*', 'stands only for a whole segment'],
  ['**.acme.example', 'takes one "*"'],
  ['*', 'must be a host or host/path'],
  ['acme.example:*', 'must be a host or host/path'],
])('%s is refused, and matches nothing', (prefix, mistake) => {
  expect(imagePrefix.safeParse(prefix).error.issues[0].message).toContain(mistake);
  const image = parseImage(`${prefix.replaceAll('*', '1')}/web`);
  expect(isImageUnder(image, prefix)).toBe(false);
});
