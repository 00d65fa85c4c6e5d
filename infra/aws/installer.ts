import { join } from 'node:path';
import { Aws, CustomResource, Duration, Token } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct, IDependable } from 'constructs';
import { accountSecretName, callerSecretName } from '../../shared/secrets/layout.ts';
import { type BuiltFunction, NO_POLICIES, writeArtifact } from '../artifacts/build.ts';
import { compileForLambda } from '../compiler/compile.ts';
import type { Deployment } from '../config/deployment.ts';
import { awsNameOf } from '../config/stacks.ts';
import type { InstallerProperties } from '../operate/installer-event.ts';
import { DeployedFunction } from './deployed-function.ts';
import { describeClustersGrant, readSecretsGrant } from './function-role.ts';

const NAME = '_installer';
const MOST_AT_ONCE = 5;

export interface InstallerProps {
  readonly deployment: Deployment;
  readonly outDir: string;
  readonly host: string;
  readonly release: Asset;
  readonly built: readonly BuiltFunction[];
  /** The resources that must exist before webhooks are installed, and until they are removed. */
  readonly serving: readonly IDependable[];
}

/** For each cluster with `installOnDeploy`, a custom resource that installs and uninstalls it. */
export function createInstaller(
  scope: Construct,
  { deployment, outDir, host, release, built, serving }: InstallerProps,
): void {
  const clusters = deployment.clusters.flatMap(
    ({ name, eksKey, access: { eks }, installOnDeploy }) =>
      installOnDeploy && eks ? { cluster: name, eks, key: eksKey ?? eks } : [],
  );
  if (clusters.length === 0) return;
  const stack = awsNameOf(deployment);
  const dir = writeArtifact(
    join(outDir, NAME),
    compileForLambda("export { handler } from './infra/operate/installer-handler.ts';"),
  );
  const installer = new DeployedFunction(scope, NAME, {
    deployment,
    built: { ...NO_POLICIES, name: NAME, dir, memoryMb: 512, timeoutSeconds: 600, inVpc: true },
    grants: [
      readSecretsGrant(callerSecretName({ deployment: stack, cluster: '*' })),
      {
        ...readSecretsGrant(accountSecretName({ deployment: stack, function: '*', cluster: '*' })),
        actions: ['secretsmanager:DeleteSecret'],
        reason: 'To delete the tokens that it revokes when a cluster moves to `access.eks`.',
      },
      {
        actions: ['cloudformation:DescribeStacks'],
        resources: [Aws.STACK_ID],
        reason: 'To tell a rollback from a deploy.',
      },
      // This covers every cluster, because one that leaves the config is uninstalled after the role changes.
      {
        ...describeClustersGrant(['*']),
        reason: 'To uninstall from a cluster that has just left the config.',
      },
    ],
  });
  const releaseArn = release.bucket.arnForObjects(release.s3ObjectKey);
  installer.role.addToPolicy(
    new PolicyStatement({ actions: ['s3:GetObject'], resources: [releaseArn] }),
  );

  // Each cluster waits for the alias, and the alias for everything else. Listing all that on every
  // cluster would take a large fleet past CloudFormation's limit on a template's size.
  const handle = installer.live.node.defaultChild ?? installer.live;
  handle.node.addDependency(...serving);

  const atOnce = installsAtOnce(built);
  const resources: CustomResource[] = [];
  for (const { cluster, eks, key } of clusters) {
    // The key is the EKS cluster's, so moving `installOnDeploy` to another entry of `clusters` is
    // an update and uninstalls nothing.
    const access = new CfnAccessEntry(installer, `Access-${key}`, {
      clusterName: eks,
      principalArn: installer.role.roleArn,
      // The installer creates RBAC roles, and Kubernetes lets it grant only rights that it holds.
      accessPolicies: [
        {
          policyArn: `arn:${Aws.PARTITION}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`,
          accessScope: { type: 'cluster' },
        },
      ],
    });
    const properties: InstallerProperties = {
      cluster,
      eks,
      deployment: deployment.name,
      ...(stack !== deployment.name && { stack }),
      host,
      release: release.s3ObjectUrl,
    };
    const resource = new CustomResource(installer, `Webhooks-${key}`, {
      resourceType: 'Custom::GatehouseWebhooks',
      serviceToken: installer.live.functionArn,
      serviceTimeout: Duration.minutes(11),
      properties: { ...properties },
    });
    resource.node.addDependency(access, handle);
    const earlier = resources.at(-atOnce);
    if (earlier) resource.node.addDependency(earlier);
    resources.push(resource);
  }
}

/** Each install probes every function, and must leave half of a reserved concurrency to reviews. */
function installsAtOnce(built: readonly BuiltFunction[]): number {
  const halves = built.map(({ reservedConcurrency = Infinity }) =>
    Token.isUnresolved(reservedConcurrency) ? 1 : Math.floor(reservedConcurrency / 2),
  );
  return Math.max(1, Math.min(MOST_AT_ONCE, ...halves));
}
