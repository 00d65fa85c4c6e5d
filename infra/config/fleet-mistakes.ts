import { FALLBACK_FUNCTION } from '../../shared/lambda/settings.ts';
import type { Mistake } from '../yaml/mistakes.ts';
import type { Deployment } from './deployment.ts';
import { lambdasOf } from './lambdas.ts';
import { lambdaName, stackNameOf } from './resource-names.ts';
import { isBeside, settingsOf, stackKeysOf } from './stacks.ts';

const LONGEST_LAMBDA_NAME = 64;

/** What is wrong in how a config spreads its clusters over stacks. */
export function mistakesOfFleet(deployment: Deployment): Mistake[] {
  return [...mistakesOfPlacement(deployment), ...mistakesOfNames(deployment)];
}

function mistakesOfPlacement({ name, config, clusters }: Deployment): Mistake[] {
  const known = [...new Set([...Object.keys(config.stacks), name])];
  const unknown = `is not a stack; the stacks are ${known.join(', ')}`;
  return clusters.flatMap((cluster) => {
    const { stack = name, standby } = cluster;
    const messages = {
      stack: !known.includes(stack) && unknown,
      standby:
        standby === stack
          ? "is the cluster's own stack; name another"
          : standby !== undefined && !known.includes(standby) && unknown,
    };
    return Object.entries(messages).flatMap(([key, message]) =>
      message ? { path: ['clusters', cluster.name, key], message } : [],
    );
  });
}

function mistakesOfNames(deployment: Deployment): Mistake[] {
  const { name, config, clusters } = deployment;
  const functions = [FALLBACK_FUNCTION, ...lambdasOf(deployment).map((lambda) => lambda.name)];
  const owners = new Map<string, string>();
  // The default stack comes first here, since its names are the ones that cannot change.
  return stackKeysOf(config, clusters)
    .toReversed()
    .flatMap((key) =>
      functions.flatMap((one) => {
        const lambda = lambdaName(stackNameOf(name, key), one);
        const owner = owners.get(lambda) ?? key;
        owners.set(lambda, owner);
        const isTooLong = lambda.length > LONGEST_LAMBDA_NAME;
        if (!isTooLong && owner === key) return [];
        const fault = isTooLong
          ? `which is over ${LONGEST_LAMBDA_NAME} characters; shorten`
          : `which the stack ${owner} has too; rename`;
        const message = `gives a Lambda the name ${lambda}, ${fault} the stack or the function`;
        return { path: ['stacks', key], message };
      }),
    );
}

export function doubtsOfFleet({ name, config, clusters }: Deployment): Mistake[] {
  const used = stackKeysOf(config, clusters);
  return Object.keys(config.stacks).flatMap((key) => {
    const path = ['stacks', key];
    if (!used.includes(key)) return { path, message: 'is not made, since no cluster names it' };
    return (['vpc', 'alarmTopicArn'] as const)
      .filter((one) => config[one] && !settingsOf(key, config)[one] && !isBeside(key, name, config))
      .map((one) => ({
        path,
        message: `has no ${one}, since the top-level one is in another account or region; give it its own`,
      }));
  });
}
