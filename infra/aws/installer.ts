import { join } from 'node:path';
import { Aws, CustomResource, Duration } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct, IDependable } from 'constructs';
import { callerSecretName } from '../../shared/secrets/layout.ts';
import { NO_POLICIES, writeArtifact } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import type { InstallerProperties } from '../operate/installer-handler.ts';
import { DeployedFunction } from './deployed-function.ts';
import { describeClustersGrant, readSecretsGrant } from './function-role.ts';

const NAME = '_installer';

export interface InstallerProps {
  readonly deployment: Deployment;
  readonly outDir: string;
  readonly host: string;
  readonly release: Asset;
  /** All that must answer before webhooks are installed, and until they are removed. */
  readonly serving: readonly IDependable[];
}

/** For each cluster with `installOnDeploy`, a custom resource that installs and uninstalls it. */
export function createInstaller(
  scope: Construct,
  { deployment, outDir, host, release, serving }: InstallerProps,
): void {
  const targets = deployment.clusters.flatMap(({ name, access: { eks }, installOnDeploy }) =>
    installOnDeploy && eks ? { cluster: name, eks } : [],
  );
  if (targets.length === 0) return;
  const dir = writeArtifact(
    join(outDir, NAME),
    "export { handler } from './infra/operate/installer-handler.ts';",
  );
  const installer = new DeployedFunction(scope, NAME, {
    deployment,
    built: { ...NO_POLICIES, name: NAME, dir, memoryMb: 512, timeoutSeconds: 600, inVpc: true },
    grants: [
      readSecretsGrant(callerSecretName({ deployment: deployment.name, cluster: '*' })),
      // Any cluster's: one that has left the config is uninstalled after this role has changed.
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

  // Keyed by the EKS name, so that renaming an entry of `clusters` updates and does not uninstall.
  for (const target of targets) {
    const access = new CfnAccessEntry(installer, `Access-${target.eks}`, {
      clusterName: target.eks,
      principalArn: installer.role.roleArn,
      // It grants RBAC, which takes holding every right that it grants.
      accessPolicies: [
        {
          policyArn: `arn:${Aws.PARTITION}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy`,
          accessScope: { type: 'cluster' },
        },
      ],
    });
    const properties: InstallerProperties = {
      ...target,
      deployment: deployment.name,
      host,
      release: release.s3ObjectUrl,
    };
    new CustomResource(installer, `Webhooks-${target.eks}`, {
      resourceType: 'Custom::GatehouseWebhooks',
      serviceToken: installer.live.functionArn,
      serviceTimeout: Duration.minutes(11),
      properties: { ...properties },
    }).node.addDependency(access, installer.role, ...serving);
  }
}
