import { Duration } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Code, type ILayerVersion, LayerVersion } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { eksGroup } from '../../shared/cluster/identity.ts';
import type { JobEvent } from '../../shared/lambda/job-handler.ts';
import { accountSecretName, callerSecretName } from '../../shared/secrets/layout.ts';
import type { BuiltFunction } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { DeployedFunction } from './deployed-function.ts';
import type { Endpoint } from './endpoint.ts';
import { describeClustersGrant, type Grant, readSecretsGrant } from './function-role.ts';

/** EventBridge's limit. */
const TARGETS_PER_RULE = 5;

/** A built function with all that its declaration calls for: IAM, access entries, route or schedule. */
export function createFunction(
  scope: Construct,
  deployment: Deployment,
  built: BuiltFunction,
  endpoint: Endpoint,
): DeployedFunction {
  const eksNames = built.readsCluster
    ? [...new Set(deployment.clusters.flatMap(({ access }) => access.eks ?? []))]
    : [];
  const created = new DeployedFunction(scope, built.name, {
    deployment,
    built,
    grants: [...grantsOf(deployment.name, built), describeClustersGrant(eksNames)],
    layer: layerVersion(scope, built),
  });
  // Also where the mode is off: until `install` binds it, the group may do nothing.
  const accessEntries = eksNames.map(
    (clusterName) =>
      new CfnAccessEntry(created, `Access-${clusterName}`, {
        clusterName,
        principalArn: created.role.roleArn,
        kubernetesGroups: [eksGroup(deployment.name, built.name)],
      }),
  );
  for (const route of built.routes) {
    // A policy's route keeps its logical ID inside a bundle: a second one with its key would be refused.
    const owner = route.name === built.name ? created : new Construct(scope, route.name);
    endpoint.addRoute(owner, created.live, route, accessEntries);
  }
  if (built.schedule) schedule(created, built.schedule);
  return created;
}

function grantsOf(deployment: string, { name, routes, readsCluster, aws }: BuiltFunction): Grant[] {
  const everyCluster = { deployment, function: name, cluster: '*' };
  return [
    ...(routes.length > 0 ? [readSecretsGrant(callerSecretName(everyCluster))] : []),
    ...(readsCluster ? [readSecretsGrant(accountSecretName(everyCluster))] : []),
    ...aws.map((declared) => ({
      ...declared,
      reason: `${name} declares it.`,
    })),
  ];
}

/** Functions that name the same layer share it. */
function layerVersion(scope: Construct, { name, layer }: BuiltFunction): ILayerVersion | undefined {
  if (!layer) return undefined;
  if (!layer.architecture) {
    throw new Error(
      `${name} needs the ${layer.name} layer, which is not in ${layer.dir}; build it with \`${layer.build}\``,
    );
  }
  const id = `_layer-${layer.name}`;
  return (
    (scope.node.tryFindChild(id) as LayerVersion | undefined) ??
    new LayerVersion(scope, id, { code: Code.fromAsset(layer.dir) })
  );
}

function schedule(
  created: DeployedFunction,
  { everyMinutes, clusters }: NonNullable<BuiltFunction['schedule']>,
): void {
  const interval = Duration.minutes(everyMinutes);
  // The next pass is the retry. Queued ones would only pile up behind a cluster that is down.
  const noBacklog = {
    retryAttempts: 0,
    maxEventAge: Duration.minutes(Math.min(everyMinutes, 60)),
  };
  created.live.configureAsyncInvoke(noBacklog);
  const targets = clusters.map((name) => {
    const event = RuleTargetInput.fromObject({ cluster: name } satisfies JobEvent);
    return new LambdaFunction(created.live, { event, maxEventAge: noBacklog.maxEventAge });
  });
  for (let first = 0; first < targets.length; first += TARGETS_PER_RULE) {
    new Rule(created, `Schedule${first / TARGETS_PER_RULE}`, {
      schedule: Schedule.rate(interval),
      targets: targets.slice(first, first + TARGETS_PER_RULE),
    });
  }
}
