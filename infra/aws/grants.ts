import { ArnFormat, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import type { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { DependencyGroup } from 'constructs';
import { accountSecretName, callerSecretName } from '../../shared/secrets/layout.ts';
import type { Deployment } from '../config/deployment.ts';
import { historyKey } from '../config/resource-names.ts';
import { awsNameOf } from '../config/stacks.ts';

/** Several roles as one grantee. CDK's own composite takes no statement into its members' policies. */
export class RoleGroup extends iam.CompositePrincipal {
  override readonly principalAccount: string | undefined;
  readonly #roles: readonly iam.Role[];

  constructor(roles: readonly iam.Role[]) {
    super(...roles);
    this.#roles = roles;
    this.principalAccount = roles[0]?.principalAccount;
  }

  override addToPrincipalPolicy(statement: iam.PolicyStatement): iam.AddToPrincipalPolicyResult {
    const policies = this.#roles.flatMap(
      (role) => role.addToPrincipalPolicy(statement).policyDependable ?? [],
    );
    return { statementAdded: true, policyDependable: new DependencyGroup(...policies) };
  }
}

/** Allows the calls that `install`, `rotate`, `doctor`, `manifests` and `uninstall` make to AWS. */
export function grantCommands(
  grantee: iam.IGrantable,
  operated: Deployment,
  release: Asset,
): iam.Grant {
  const deployment = awsNameOf(operated);
  const stack = Stack.of(release);
  const allow = (actions: string[], resource: string) =>
    iam.Grant.addToPrincipal({ grantee, actions, resourceArns: [resource] });
  const secrets = (resourceName: string) =>
    stack.formatArn({
      service: 'secretsmanager',
      resource: 'secret',
      resourceName,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
  const everywhere = { deployment, function: '*', cluster: '*' };
  const readAndWrite = ['secretsmanager:GetSecretValue', 'secretsmanager:PutSecretValue'];
  const eksClusters = operated.clusters.flatMap(({ access: { eks } }) =>
    eks ? stack.formatArn({ service: 'eks', resource: 'cluster', resourceName: eks }) : [],
  );
  return [
    allow(['cloudformation:DescribeStacks'], stack.stackId),
    allow(['s3:GetObject'], release.bucket.arnForObjects(release.s3ObjectKey)),
    allow(['s3:GetObject'], release.bucket.arnForObjects(historyKey(deployment, 'history'))),
    allow(readAndWrite, secrets(callerSecretName(everywhere))),
    allow(
      [...readAndWrite, 'secretsmanager:CreateSecret', 'secretsmanager:DeleteSecret'],
      secrets(accountSecretName(everywhere)),
    ),
    // `install` checks with it that the kubeconfig reaches the cluster that the config names.
    ...eksClusters.map((arn) => allow(['eks:DescribeCluster'], arn)),
  ].reduce((all, grant) => all.combine(grant));
}
