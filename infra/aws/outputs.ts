import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnOutput } from 'aws-cdk-lib';
import type { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { stringifyJson } from '../../shared/json/codec.ts';
import type { Deployment } from '../config/deployment.ts';
import { outputKey } from '../config/resource-names.ts';
import { releaseOf } from '../manifests/release.ts';
import { toYaml } from '../yaml/write.ts';
import type { Endpoint } from './endpoint.ts';

/** The outputs by which commands, and people, find a deployment. */
export function createOutputs(
  scope: Construct,
  deployment: Deployment,
  endpoint: Endpoint,
  release: Asset,
): void {
  const output = (key: 'Endpoint' | 'Release', value: string, description: string) =>
    new CfnOutput(scope, `${key}Output`, {
      key: outputKey(deployment.name, key),
      value,
      description,
    });
  output(
    'Endpoint',
    `https://${endpoint.host}`,
    'Where clusters call. `gatehouse install` points one at it.',
  );
  output(
    'Release',
    release.s3ObjectUrl,
    "Each cluster's webhook configurations, without host and token.",
  );
  if (endpoint.domain) {
    const description = `Point a DNS record for ${deployment.config.domain?.name} at this.`;
    new CfnOutput(scope, 'DomainTarget', {
      value: endpoint.domain.regionalDomainName,
      description,
    });
  }
}

/**
 * The configurations travel as an asset, with an output that points at it. Each webhook repeats
 * 8 kB of CA bundle, so in outputs a small fleet would pass CloudFormation's limits.
 */
export function writeRelease(deployment: Deployment, outDir: string): string {
  const release = releaseOf(deployment);
  for (const { name, prerequisites, configurations } of release.clusters) {
    // Copies for people, to review before a deploy.
    const dir = join(outDir, 'clusters', name);
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'prerequisites.yaml'), toYaml(prerequisites));
    writeFileSync(join(dir, 'webhooks.yaml'), toYaml(configurations));
  }
  const file = join(outDir, 'release.json');
  writeFileSync(file, stringifyJson(release));
  return file;
}
