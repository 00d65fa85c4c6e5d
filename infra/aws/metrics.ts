import { Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { type Counter, METRIC_NAMESPACE } from '../../shared/telemetry/metrics.ts';

/** A metric that the functions' log lines carry. */
export type GatehouseMetricName = Counter | 'durationMs';

/** CloudWatch's options, and which part of the deployment to measure. */
export interface GatehouseMetricOptions extends MetricOptions {
  /**
   * Only this function's share. It cannot be combined with `cluster`.
   * @default - every function
   */
  readonly function?: string;
  /**
   * Only this cluster's share. It cannot be combined with `function`.
   * @default - every cluster
   */
  readonly cluster?: string;
}

export function deploymentMetric(
  deployment: string,
  metricName: GatehouseMetricName,
  { function: name, cluster, dimensionsMap, ...options }: GatehouseMetricOptions = {},
): Metric {
  if (name && cluster)
    throw new Error('a metric is kept by function or by cluster, not by both; give one of them');
  return new Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    dimensionsMap: {
      deployment,
      ...(name && { function: name }),
      ...(cluster && { cluster }),
      ...dimensionsMap,
    },
    statistic: metricName === 'durationMs' ? 'p99' : 'Sum',
    ...options,
  });
}
