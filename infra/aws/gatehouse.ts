import { join } from 'node:path';
import { Annotations, Stage } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import type { Alarm, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import type { Connections, IConnectable } from 'aws-cdk-lib/aws-ec2';
import { Cluster as ClusterV1 } from 'aws-cdk-lib/aws-eks';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Construct } from 'constructs';
import { buildDeployment } from '../artifacts/build.ts';
import { awsNameOf } from '../config/stacks.ts';
import { InputError } from '../problems.ts';
import { describeMistake, type Mistake } from '../yaml/mistakes.ts';
import { makeAssetsReadable } from './assets.ts';
import { createCallerTokens } from './caller-tokens.ts';
import type { DeployedFunction } from './deployed-function.ts';
import { Endpoint } from './endpoint.ts';
import { Environments, mistakesOfEnvironment } from './environment.ts';
import { Functions } from './functions.ts';
import { grantCommands, RoleGroup } from './grants.ts';
import { createInstaller } from './installer.ts';
import { checkLimits } from './limits.ts';
import {
  deploymentMetric,
  type GatehouseMetricName,
  type GatehouseMetricOptions,
} from './metrics.ts';
import { letAlarmsPublish, Monitoring } from './monitoring.ts';
import { createOutputs, writeRelease } from './outputs.ts';
import type { GatehouseProps } from './props.ts';
import { type Plan, readProps, withTokenSizes } from './read-props.ts';

/**
 * Admission webhooks for a fleet of clusters: one HTTP API, and one Lambda for each function.
 * @example
 * new Gatehouse(stack, 'Gatehouse', {
 *   name: 'platform',
 *   functions: { 'pod-naming': { params: { pattern: '^team-' } } },
 * });
 */
export class Gatehouse extends Construct implements IConnectable {
  /** The HTTP API that clusters call. */
  readonly api: HttpApi;
  /**
   * Each Lambda by its name. The name of a policy in a bundle finds the Lambda that serves its
   * route. A policy may run in other Lambdas too, so give it permissions through `grantee`.
   */
  readonly functions: Readonly<Record<string, LambdaFunction>>;
  /** The alarms on the deployment's health, to which further actions can be added. */
  readonly alarms: readonly Alarm[];
  readonly #plan: Plan;
  readonly #lambdas: Functions;
  readonly #endpoint: Endpoint;
  readonly #release: Asset;
  readonly #environments = new Environments();

  // Construct IDs make the logical IDs of users' stacks: changing one replaces a live resource.
  constructor(scope: Construct, id: string, props: GatehouseProps) {
    super(scope, id);
    const plan = readProps(this, props);
    const { baked, deployment } = plan;
    const network = plan.network?.ready ?? [];
    const outDir = join(Stage.of(this)?.outdir ?? 'cdk.out', 'gatehouse', awsNameOf(deployment));

    const endpoint = new Endpoint(this, 'Endpoint', deployment);
    const tokens = createCallerTokens(new Construct(this, 'Tokens'), deployment);
    const built = buildDeployment(baked, join(outDir, 'functions')).map((one) =>
      withTokenSizes(one, plan),
    );
    const lambdas = new Functions(this, 'Functions', { deployment, built, endpoint, network });
    const release = new Asset(this, 'Release', { path: writeRelease(baked, outDir) });
    createInstaller(this, {
      deployment,
      outDir,
      release,
      host: endpoint.host,
      built,
      serving: [endpoint, lambdas, ...tokens, ...network],
    });
    this.alarms = new Monitoring(this, 'Monitoring', {
      deployment,
      endpoint,
      queues: lambdas.queues,
    }).alarms;
    if (plan.alarmTopic) letAlarmsPublish(plan.alarmTopic);
    createOutputs(this, deployment, endpoint, release);
    makeAssetsReadable(this);
    checkLimits(this);
    for (const warning of [...deployment.warnings, ...warningsOfEksClusters(plan)])
      Annotations.of(this).addWarningV2('gatehouse:config', warning);

    this.api = endpoint.api;
    this.functions = lambdas.byName;
    this.#plan = plan;
    this.#lambdas = lambdas;
    this.#endpoint = endpoint;
    this.#release = release;
    refuse(
      Object.entries(plan.entries).flatMap(([name, entry]) =>
        this.#environments.add(name, entry?.environment ?? {}, lambdas.holding(name)),
      ),
    );
  }

  /** The security groups of the functions in the VPC. It throws unless `vpc` is an `IVpc`. */
  get connections(): Connections {
    if (!this.#plan.network) throw new Error('connections needs the prop vpc to be an IVpc');
    return this.#plan.network.connections;
  }

  /** Sets a variable on every Lambda that holds an entry of `functions`. The value may be a token. */
  addEnvironment(entry: string, key: string, value: string): void {
    const variables = { [key]: value };
    refuse(mistakesOfEnvironment(entry, variables));
    refuse(this.#environments.add(entry, variables, this.#holding(entry)));
  }

  /**
   * Stands for the role of every Lambda that holds an entry of `functions`.
   * @example
   * table.grantReadData(gatehouse.grantee('owners'));
   */
  grantee(entry: string): IGrantable {
    return new RoleGroup(this.#holding(entry).map(({ role }) => role));
  }

  /** Lets `grantee` read the functions' logs and the access log, as `gatehouse logs` does. */
  grantReadLogs(grantee: IGrantable): Grant {
    const groups = [
      ...this.#lambdas.all.map(({ logGroup }) => logGroup),
      this.#endpoint.accessLogs,
    ];
    return Grant.addToPrincipal({
      grantee,
      actions: ['logs:FilterLogEvents'],
      resourceArns: groups.map(({ logGroupArn }) => logGroupArn),
    });
  }

  /**
   * Lets `grantee` run `install`, `rotate`, `doctor`, `manifests` and `uninstall`. That includes
   * reading and changing every cluster's token. It gives no access to a cluster.
   */
  grantOperate(grantee: IGrantable): Grant {
    return grantCommands(grantee, this.#plan.deployment, this.#release);
  }

  /** One of the deployment's metrics. By default a count is summed over five minutes. */
  metric(name: GatehouseMetricName, options?: GatehouseMetricOptions): Metric {
    return deploymentMetric(awsNameOf(this.#plan.deployment), name, options).attachTo(this);
  }

  /** Reviews that were allowed. */
  metricAllowed(options?: GatehouseMetricOptions): Metric {
    return this.metric('Allowed', options);
  }

  /** Reviews that were denied. */
  metricDenied(options?: GatehouseMetricOptions): Metric {
    return this.metric('Denied', options);
  }

  /** Reviews that would have been denied, had the mode not been `warn`. */
  metricWarned(options?: GatehouseMetricOptions): Metric {
    return this.metric('Warned', options);
  }

  /** Calls in which a policy or its function failed. */
  metricErrors(options?: GatehouseMetricOptions): Metric {
    return this.metric('Errors', options);
  }

  /** Reviews in which a policy ran out of time. */
  metricTimeouts(options?: GatehouseMetricOptions): Metric {
    return this.metric('Timeouts', options);
  }

  /** The milliseconds that a review takes inside its function. By default the 99th percentile. */
  metricDuration(options?: GatehouseMetricOptions): Metric {
    return this.metric('durationMs', options);
  }

  #holding(entry: string): DeployedFunction[] {
    const holders = this.#lambdas.holding(entry);
    if (holders.length > 0) return holders;
    const known = Object.keys(this.#plan.deployment.config.functions).join(', ');
    throw new Error(`no Lambda holds ${JSON.stringify(entry)}; the functions are ${known}`);
  }
}

function refuse(mistakes: readonly Mistake[]): void {
  if (mistakes.length > 0)
    throw new InputError(mistakes.map((mistake) => ({ message: describeMistake(mistake) })));
}

/** A cluster of `aws-eks` takes no access entries by default. One of `aws-eks-v2` always does. */
function warningsOfEksClusters({ eksClusters }: Plan): string[] {
  return [...eksClusters]
    .filter(([, eks]) => eks instanceof ClusterV1 && !eks.authenticationMode?.includes('API'))
    .map(
      ([name]) =>
        `the EKS cluster of ${name} takes no access entries, which installOnDeploy and functions that read it need; set its authenticationMode to API_AND_CONFIG_MAP`,
    );
}
