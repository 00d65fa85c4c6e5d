import { Duration, Token } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import {
  type ILayerVersion,
  type Function as LambdaHandler,
  LayerVersion,
} from 'aws-cdk-lib/aws-lambda';
import { Construct, type IDependable } from 'constructs';
import { eksGroup } from '../../shared/cluster/identity.ts';
import { eksNameVariable } from '../../shared/lambda/cluster-access.ts';
import type { JobEvent } from '../../shared/lambda/job-handler.ts';
import { accountSecretName, callerSecretName } from '../../shared/secrets/layout.ts';
import type { BuiltFunction } from '../artifacts/build.ts';
import type { Deployment } from '../config/deployment.ts';
import { awsNameOf } from '../config/stacks.ts';
import { codeIn } from './assets.ts';
import { DeployedFunction } from './deployed-function.ts';
import type { Endpoint } from './endpoint.ts';
import { describeClustersGrant, type Grant, readSecretsGrant } from './function-role.ts';
import { createQueues, type JobQueue } from './queues.ts';

/** EventBridge's limit. */
const TARGETS_PER_RULE = 5;

export interface FunctionsProps {
  readonly deployment: Deployment;
  readonly built: readonly BuiltFunction[];
  readonly endpoint: Endpoint;
  /** What a function in the VPC needs before it is called. */
  readonly network?: readonly IDependable[];
}

/** Every Lambda, with all that its policies call for: IAM, access entries, routes, a schedule, a queue. */
export class Functions extends Construct {
  readonly all: readonly DeployedFunction[];
  readonly queues: readonly JobQueue[];

  constructor(scope: Construct, id: string, props: FunctionsProps) {
    super(scope, id);
    const { deployment, endpoint, network = [] } = props;
    this.all = props.built.map((built) => createFunction(this, deployment, built));
    this.queues = createQueues(awsNameOf(deployment), this.all);
    for (const created of this.all) {
      const { inVpc, routes } = created.built;
      const needs = [...createAccessEntries(created, deployment), ...(inVpc ? network : [])];
      for (const route of routes) {
        // A route is kept under its policy's name, whichever Lambda serves it. Under a new logical
        // ID it would be created beside the old one, and API Gateway refuses two with one key.
        const owner = this.node.tryFindChild(route.name) ?? new Construct(this, route.name);
        endpoint.addRoute(owner, created.live, route, needs);
      }
      if (created.built.schedule) schedule(created, created.built.schedule);
    }
  }

  /** Each Lambda by its name. A policy's name finds the Lambda that serves its route. */
  get byName(): Record<string, LambdaHandler> {
    return Object.fromEntries([
      ...this.all.map(({ built, handler }) => [built.name, handler]),
      ...this.all.flatMap(({ built, handler }) => built.routes.map(({ name }) => [name, handler])),
    ]);
  }

  /** The Lambdas that run an entry of `functions`, or one member of a set. */
  holding(wanted: string): DeployedFunction[] {
    return this.all.filter(({ built }) =>
      built.holds.some(({ name, entry }) => name === wanted || entry === wanted),
    );
  }
}

function createFunction(scope: Construct, deployment: Deployment, built: BuiltFunction) {
  const clusters = eksClustersOf(deployment, built);
  const eksNames = [...new Set(clusters.map(({ eks }) => eks))];
  const created = new DeployedFunction(scope, built.name, {
    deployment,
    built,
    grants: [...grantsOf(awsNameOf(deployment), built), describeClustersGrant(eksNames)],
    layer: layerVersion(scope, built),
  });
  for (const { name, eks } of clusters) {
    if (Token.isUnresolved(eks)) created.handler.addEnvironment(eksNameVariable(name), eks);
  }
  return created;
}

/** Those where its mode is off are included: until `install` binds its group, it may do nothing. */
function eksClustersOf({ clusters }: Deployment, { readsCluster }: BuiltFunction) {
  if (!readsCluster) return [];
  return clusters.flatMap(({ name, eksKey, access: { eks } }) =>
    eks ? { name, eks, key: eksKey ?? eks } : [],
  );
}

function createAccessEntries(created: DeployedFunction, deployment: Deployment): CfnAccessEntry[] {
  const names = new Map(eksClustersOf(deployment, created.built).map(({ eks, key }) => [key, eks]));
  return [...names].map(
    ([key, clusterName]) =>
      new CfnAccessEntry(created, `Access-${key}`, {
        clusterName,
        principalArn: created.role.roleArn,
        kubernetesGroups: [eksGroup(deployment.name, created.built.name)],
      }),
  );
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
    new LayerVersion(scope, id, { code: codeIn(layer.dir) })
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
