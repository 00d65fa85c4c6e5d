import { Annotations, Duration } from 'aws-cdk-lib';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { Alias } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { GatewayEvent } from '../../shared/lambda/adapter.ts';
import type { BuiltFunction } from '../artifacts/build.ts';

/** It names no webhook and no cluster, so a function refuses it and does nothing else. */
const EMPTY_CALL: GatewayEvent = { rawPath: '/', requestContext: { http: { method: 'GET' } } };
const WEEK = Duration.days(7);

/**
 * Lambda takes the network interface from a function in a VPC that is idle for some weeks, and its
 * calls then fail until there is a new one. A daily call prevents that.
 */
export function keepActive(scope: Construct, live: Alias, { name, schedule }: BuiltFunction): void {
  if (!schedule) {
    new Rule(scope, 'KeepActive', {
      schedule: Schedule.rate(Duration.days(1)),
      targets: [new LambdaFunction(live, { event: RuleTargetInput.fromObject(EMPTY_CALL) })],
    });
  } else if (schedule.everyMinutes > WEEK.toMinutes()) {
    // A job has its own schedule, and a call that it refused would raise its alarm.
    Annotations.of(scope).addWarningV2(
      'gatehouse:idle-job',
      `${name} runs in a VPC less than once a week, so Lambda may deactivate it and fail its next pass; set everyMinutes to ${WEEK.toMinutes()} or less`,
    );
  }
}
