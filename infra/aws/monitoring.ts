import { Annotations, Aws, Duration } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnQueryDefinition, FilterPattern } from 'aws-cdk-lib/aws-logs';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { type Counter, METRIC_NAMESPACE, UNKNOWN_CLUSTER } from '../../shared/telemetry/metrics.ts';
import { WAKER_FUNCTION } from '../../shared/wake/names.ts';
import type { Deployment } from '../config/deployment.ts';
import { lambdasOf } from '../config/lambdas.ts';
import { lambdaName, logGroupName } from '../config/resource-names.ts';
import { awsNameOf } from '../config/stacks.ts';
import type { Endpoint } from './endpoint.ts';
import { deploymentMetric } from './metrics.ts';
import type { JobQueue } from './queues.ts';

const PERIOD = Duration.minutes(1);
/** An alarm takes ten metrics, and one of them is the count of failures that jobs log. */
const WATCHED_JOBS = 9;
/** A job itself drops a message that has come back twice. */
const STUCK_AFTER_INVISIBILITIES = 3;
const REVIEW = 'fields @timestamp, cluster, function, user, operation, kind, namespace, name';

const QUERIES = {
  denials: `${REVIEW}, violations.0.message | filter verdict = "deny" | sort @timestamp desc`,
  'would-be-denied':
    'filter verdict in ["warn", "audit"] | stats count(*) as reviews by cluster, function, namespace, kind | sort reviews desc',
  'exemptions-used':
    'filter verdict = "exempt" | stats count(*) as reviews by function, reason, cluster, namespace | sort reviews desc',
  failures:
    'fields @timestamp, cluster, function, event, uid, error | filter ispresent(error) | sort @timestamp desc',
  latency:
    'filter event = "review" | stats count(*) as reviews, pct(durationMs, 50) as p50, pct(durationMs, 99) as p99 by function',
};

/**
 * A topic's default policy lets the account's alarms publish. A policy of its own, such as the one
 * that `enforceSSL` writes, replaces the default, and notifications would then be dropped silently.
 * So would they if the topic is encrypted with a key that CloudWatch may not use.
 */
export function letAlarmsPublish(topic: ITopic): void {
  const allowing = (actions: string[], resource: string) =>
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions,
      resources: [resource],
      conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
    });
  if (topic.node.tryFindChild('Policy'))
    topic.addToResourcePolicy(allowing(['sns:Publish'], topic.topicArn));
  const use = allowing(['kms:Decrypt', 'kms:GenerateDataKey*'], '*');
  if (topic.masterKey?.addToResourcePolicy(use).statementAdded !== false) return;
  Annotations.of(topic).addWarningV2(
    'gatehouse:topic-key',
    "alarms reach this topic only if its key's policy gives cloudwatch.amazonaws.com kms:Decrypt and kms:GenerateDataKey*, which that of alias/aws/sns does not",
  );
}

interface MonitoringProps {
  readonly deployment: Deployment;
  readonly endpoint: Endpoint;
  readonly queues: readonly JobQueue[];
}

/** Alarms, a dashboard and saved queries over what the functions log. */
export class Monitoring extends Construct {
  readonly alarms: cloudwatch.Alarm[];
  readonly #name: string;

  constructor(scope: Construct, id: string, { deployment, endpoint, queues }: MonitoringProps) {
    super(scope, id);
    this.#name = awsNameOf(deployment);
    this.alarms = [...this.#createAlarms(deployment, endpoint), ...this.#createWakeAlarms(queues)];
    const { alarmTopicArn } = deployment.config;
    if (alarmTopicArn) {
      const notify = new SnsAction(Topic.fromTopicArn(this, 'Topic', alarmTopicArn));
      for (const alarm of this.alarms) alarm.addAlarmAction(notify);
    }
    this.#createDashboard(endpoint);
    // A query takes at most 50 log groups.
    const logGroupNames = [
      ...(queues.length > 0 ? [WAKER_FUNCTION] : []),
      ...lambdasOf(deployment).map(({ name }) => name),
    ]
      .slice(0, 50)
      .map((name) => logGroupName(this.#name, name));
    for (const [name, queryString] of Object.entries(QUERIES)) {
      new CfnQueryDefinition(this, `Query-${name}`, {
        name: `gatehouse/${this.#name}/${name}`,
        queryString,
        logGroupNames,
      });
    }
  }

  #count(metricName: Counter, cluster?: string): cloudwatch.Metric {
    return deploymentMetric(this.#name, metricName, { cluster, period: PERIOD });
  }

  /** A job that runs out of memory, or that Lambda stops, logs nothing: only Lambda counts it. */
  #jobFailures({ functions }: Deployment): Record<string, cloudwatch.IMetric> {
    const jobs = functions.filter(({ type }) => type === 'job').slice(0, WATCHED_JOBS);
    const killed = jobs.map(({ name }, index) => [
      `killed${index}`,
      new cloudwatch.Metric({
        namespace: 'AWS/Lambda',
        metricName: 'Errors',
        dimensionsMap: { FunctionName: lambdaName(this.#name, name) },
        statistic: 'Sum',
        period: PERIOD,
      }),
    ]);
    return { logged: this.#count('JobFailures'), ...Object.fromEntries(killed) };
  }

  #createAlarms(deployment: Deployment, { api, accessLogs }: Endpoint): cloudwatch.Alarm[] {
    const sum = (expression: string, usingMetrics: Record<string, cloudwatch.IMetric>) =>
      new cloudwatch.MathExpression({ expression, usingMetrics, period: PERIOD });
    // The gateway has no metric of its own that tells a 429 or a 413 from a stranger's 404.
    const throttled = accessLogs.addMetricFilter('Throttled', {
      filterPattern: FilterPattern.any(
        ...['429', '413'].map((status) => FilterPattern.stringValue('$.status', '=', status)),
      ),
      metricNamespace: METRIC_NAMESPACE,
      metricName: `Throttled/${this.#name}`,
    });
    const jobFailures = this.#jobFailures(deployment);
    const watched: [string, cloudwatch.Metric | cloudwatch.MathExpression, string][] = [
      [
        'PolicyFailures',
        sum('FILL(errors, 0) + FILL(timeouts, 0)', {
          errors: this.#count('Errors'),
          timeouts: this.#count('Timeouts'),
        }),
        'Policies fail or time out, so their failure policy decides. Run the saved query "failures".',
      ],
      [
        'GatewayErrors',
        api.metricServerError({ period: PERIOD, statistic: 'Sum' }),
        'Functions crash, hang or are out of concurrency. The access log names the route.',
      ],
      [
        'Throttled',
        throttled.metric({ period: PERIOD, statistic: 'Sum' }),
        'The gateway refuses calls. For a 429 in the access log, raise `throttle` or the account quota. A 413 is an object too large to be judged.',
      ],
      [
        'RefusedCallers',
        sum('refused - FILL(strangers, 0)', {
          refused: this.#count('RefusedCallers'),
          strangers: this.#count('RefusedCallers', UNKNOWN_CLUSTER),
        }),
        'An API server is refused. Run `gatehouse doctor`. If its cluster is `_removed` in the log, it has left this stack and still calls it: install or uninstall it.',
      ],
      [
        'SecretStore',
        this.#count('SecretStoreFailures'),
        'Secrets Manager cannot be read. New function instances cannot answer.',
      ],
      [
        'StaleWebhooks',
        this.#count('StaleWebhookCalls'),
        'A cluster calls a removed function, and is let through. Run `gatehouse install`.',
      ],
      [
        'JobFailures',
        sum(
          Object.keys(jobFailures)
            .map((id) => `FILL(${id}, 0)`)
            .join(' + '),
          jobFailures,
        ),
        'A job failed. Run the saved query "failures"; if it is empty, raise `memoryMb`.',
      ],
    ];
    return watched.map(([id, metric, alarmDescription]) =>
      metric.createAlarm(this, id, {
        alarmDescription,
        threshold: 1,
        // Lambda dates an error at the start of its call, which for a job can be 15 minutes ago.
        evaluationPeriods: id === 'JobFailures' ? 20 : 5,
        // A job may run only once in that time.
        datapointsToAlarm: id === 'JobFailures' ? 1 : 2,
        treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      }),
    );
  }

  #createWakeAlarms(queues: readonly JobQueue[]): cloudwatch.Alarm[] {
    if (queues.length === 0) return [];
    const common = {
      evaluationPeriods: 5,
      datapointsToAlarm: 2,
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
    };
    const failures = this.#count('WakeFailures').createAlarm(this, 'WakeFailures', {
      ...common,
      threshold: 1,
      alarmDescription:
        'A queue cannot be reached, so changes wait for the schedule. Run the saved query "failures".',
    });
    // Scheduled passes wait in the queue too, and one that never starts logs no failure.
    const backlogs = queues.map(({ job, queue, visibilitySeconds }) =>
      queue
        .metricApproximateAgeOfOldestMessage({ period: PERIOD })
        .createAlarm(this, `Backlog-${job}`, {
          ...common,
          threshold: visibilitySeconds * STUCK_AFTER_INVISIBILITIES,
          alarmDescription: `Passes of ${job} do not start. Check its event source mapping and its concurrency.`,
        }),
    );
    return [failures, ...backlogs];
  }

  #createDashboard({ api }: Endpoint): void {
    const graph = (title: string, left: cloudwatch.IMetric[]) =>
      new cloudwatch.GraphWidget({ title, left, width: 8 });
    const counts = (...names: Counter[]) => names.map((name) => this.#count(name));
    const by = (dimension: string, metric: Counter | 'durationMs', statistic = 'Sum') =>
      new cloudwatch.MathExpression({
        expression: `SEARCH('{${METRIC_NAMESPACE},deployment,${dimension}} deployment="${this.#name}" MetricName="${metric}"', '${statistic}', 60)`,
        label: '',
        period: PERIOD,
      });
    new cloudwatch.Dashboard(this, 'Dashboard', {
      widgets: [
        [new cloudwatch.AlarmStatusWidget({ alarms: this.alarms, width: 24 })],
        [
          graph('Reviews by verdict', counts('Allowed', 'Denied', 'Warned', 'Audited', 'Exempted')),
          graph('Denials by function', [by('function', 'Denied')]),
          graph('Denials by cluster', [by('cluster', 'Denied')]),
        ],
        [
          graph('Duration by function, p99 (ms)', [by('function', 'durationMs', 'p99')]),
          graph(
            'Gateway latency, with cold starts',
            ['p50', 'p99'].map((statistic) => api.metricLatency({ statistic, period: PERIOD })),
          ),
          graph('Errors and timeouts by function', [
            by('function', 'Errors'),
            by('function', 'Timeouts'),
          ]),
        ],
        [
          graph('Refused callers by cluster', [by('cluster', 'RefusedCallers')]),
          graph('Other faults', counts('BadRequests', 'SecretStoreFailures', 'StaleWebhookCalls')),
          graph('Jobs', counts('JobRuns', 'JobFailures', 'Wakes', 'WakeFailures')),
        ],
      ],
    });
  }
}
