import { Annotations, Aspects, Stack } from 'aws-cdk-lib';
import type { Alias, CfnAlias, CfnFunction, Function as Handler } from 'aws-cdk-lib/aws-lambda';

/** In a template's JSON. The account, the region and their like never change for a stack. */
const DEPLOY_TIME_VALUE = /\{"Ref":"(?!AWS::)|\{"Fn::(?!Join)|\{\{resolve:/;
const MAX_ENVIRONMENT_BYTES = 4096;
/** About the length of a name that CloudFormation generates. */
const ASSUMED_VALUE = 'x'.repeat(48);

/** Sees to a function's settings that are tokens. It waits for synthesis, since an app can add some. */
export function followDeployTimeValues(handler: Handler, live: Alias): void {
  const resource = handler.node.defaultChild as CfnFunction;
  Aspects.of(resource).add({
    visit() {
      const { environment, memorySize, vpcConfig } = resource;
      const settings = Stack.of(handler).resolve({ environment, memorySize, vpcConfig });
      warnOfSize(handler, settings.environment?.variables ?? {});
      if (DEPLOY_TIME_VALUE.test(JSON.stringify(settings))) followLatest(live);
    },
  });
}

/**
 * A version freezes its settings, and is published only when the template's text changes. A token
 * can get a new value under the same text, which a version would never see.
 */
function followLatest(live: Alias): void {
  const alias = live.node.defaultChild as CfnAlias;
  if (!alias.provisionedConcurrencyConfig) {
    alias.functionVersion = '$LATEST';
    return;
  }
  Annotations.of(live).addWarningV2(
    'gatehouse:frozen-token',
    'provisionedConcurrency needs a version, which keeps the values that its tokens had when it was published; whenever one changes, also change a literal in its environment',
  );
}

function warnOfSize(handler: Handler, variables: Record<string, unknown>): void {
  const estimate = JSON.stringify(variables, (key, value) =>
    key && typeof value !== 'string' ? ASSUMED_VALUE : value,
  );
  const bytes = Buffer.byteLength(estimate);
  if (bytes <= MAX_ENVIRONMENT_BYTES) return;
  Annotations.of(handler).addWarningV2(
    'gatehouse:environment-size',
    `the environment has about ${bytes} bytes, and Lambda takes ${MAX_ENVIRONMENT_BYTES}; shorten it, or give EKS clusters by their literal names`,
  );
}
