import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Annotations, CfnOutput, Stage } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Construct } from 'constructs';
import { stringifyJson } from '../../shared/json/codec.ts';
import { callerSecretName } from '../../shared/secrets/layout.ts';
import { buildDeployment } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { planDeployment } from '../config/plan.ts';
import { outputKey } from '../config/resource-names.ts';
import type { ConfigInput } from '../config/schema.ts';
import { releaseOf } from '../manifests/release.ts';
import { toYaml } from '../yaml/write.ts';
import { acknowledge } from './acknowledge.ts';
import { Endpoint } from './endpoint.ts';
import { createFunction } from './functions.ts';
import { createInstaller } from './installer.ts';
import { Monitoring } from './monitoring.ts';

/** The shape of `gatehouse.yaml`, or the result of `loadDeployment` for such a file. */
export type GatehouseProps =
  | (ConfigInput & {
      /** What `use` and other paths are relative to. @default the working directory */
      readonly baseDir?: string;
    })
  | { readonly deployment: Deployment };

/**
 * Admission webhooks for a fleet of clusters: one HTTP API, and one Lambda for each function.
 * @example
 * new Gatehouse(stack, 'Gatehouse', {
 *   name: 'platform',
 *   functions: { 'pod-naming': { params: { pattern: '^team-' } } },
 * });
 */
export class Gatehouse extends Construct {
  readonly api: HttpApi;
  /** By name, for further grants or metrics. */
  readonly functions: Readonly<Record<string, LambdaFunction>>;
  readonly alarms: readonly Alarm[];

  // Construct IDs make the logical IDs of users' stacks: changing one replaces a live resource.
  constructor(scope: Construct, id: string, props: GatehouseProps) {
    super(scope, id);
    const deployment = deploymentOf(props);
    for (const warning of deployment.warnings)
      Annotations.of(this).addWarningV2('gatehouse:config', warning);
    const outDir = join(Stage.of(this)?.outdir ?? 'cdk.out', 'gatehouse', deployment.name);

    const endpoint = new Endpoint(this, 'Endpoint', deployment);
    const tokens = createTokens(new Construct(this, 'Tokens'), deployment);
    const functions = new Construct(this, 'Functions');
    this.functions = Object.fromEntries(
      buildDeployment(deployment, join(outDir, 'functions')).map((built) => [
        built.name,
        createFunction(functions, deployment, built, endpoint).handler,
      ]),
    );
    const release = new Asset(this, 'Release', { path: writeRelease(deployment, outDir) });
    createInstaller(this, {
      deployment,
      outDir,
      release,
      host: endpoint.host,
      serving: [endpoint, functions, ...tokens],
    });
    this.api = endpoint.api;
    this.alarms = new Monitoring(this, 'Monitoring', deployment, endpoint).alarms;

    const output = (key: 'Endpoint' | 'Release', value: string, description: string) =>
      new CfnOutput(this, `${key}Output`, {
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
      new CfnOutput(this, 'DomainTarget', {
        value: endpoint.domain.regionalDomainName,
        description,
      });
    }
  }
}

function deploymentOf(props: GatehouseProps): Deployment {
  if ('deployment' in props) return props.deployment;
  const { baseDir = process.cwd(), ...config } = props;
  return planDeployment(config, { baseDir });
}

function createTokens(scope: Construct, { name, clusters }: Deployment): Secret[] {
  return clusters
    .filter(({ auth }) => auth !== 'mtls')
    .map((cluster) => {
      const secret = new Secret(scope, cluster.name, {
        secretName: callerSecretName({ deployment: name, cluster: cluster.name }),
        // Any change here makes CloudFormation generate a new token, which no cluster has.
        generateSecretString: {
          secretStringTemplate: '{}',
          generateStringKey: 'token',
          excludePunctuation: true,
          passwordLength: 40,
        },
      });
      acknowledge(
        secret,
        'SMG4',
        'The cluster must learn a new token before the old one ends: `gatehouse rotate` does both.',
      );
      return secret;
    });
}

/**
 * The configurations travel as an asset, with an output that points at it. Each webhook repeats
 * 8 kB of CA bundle, so in outputs a small fleet would pass CloudFormation's limits.
 */
function writeRelease(deployment: Deployment, outDir: string): string {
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
