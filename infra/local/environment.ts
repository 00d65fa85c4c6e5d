import { LAYER_VARIABLE, STORED_ACCOUNTS_VARIABLE } from '../../shared/lambda/settings.ts';
import { OWN_STORE_VARIABLE } from '../../shared/secrets/layout.ts';
import {
  QUEUES_ENDPOINT_VARIABLE,
  QUEUES_VARIABLE,
  WAKER_FUNCTION,
} from '../../shared/wake/names.ts';
import type { Layer } from '../artifacts/layer.ts';
import type { LocalFunction } from '../gateway/function-pool.ts';
import type { LateFunction } from './late-builds.ts';

const AWS_SETTING = /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|REGION|ENDPOINT_URL\w*)$/;

/** A function with the environment that it gets on this machine. Without queues, a job uses none. */
export function localFunction(
  built: LateFunction,
  secretStoreUrl: string,
  queuesUrl?: string,
): LocalFunction {
  // In place of its IAM role, a function that declares AWS actions borrows the shell's credentials.
  const borrowed =
    built.aws.length > 0
      ? Object.fromEntries(Object.entries(process.env).filter(([name]) => AWS_SETTING.test(name)))
      : {};
  const readsSecrets = built.aws.some(({ actions }) =>
    actions.some((one) => one.startsWith('secretsmanager:')),
  );
  const usesQueues = built.visibilitySeconds !== undefined || built.name === WAKER_FUNCTION;
  return {
    ...built,
    env: {
      PATH: process.env.PATH,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'local',
      AWS_SECRET_ACCESS_KEY: 'local',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      ...borrowed,
      ...built.environment,
      [readsSecrets ? OWN_STORE_VARIABLE : 'AWS_ENDPOINT_URL_SECRETS_MANAGER']: secretStoreUrl,
      ...(usesQueues && { [QUEUES_VARIABLE]: queuesUrl, [QUEUES_ENDPOINT_VARIABLE]: queuesUrl }),
      [STORED_ACCOUNTS_VARIABLE]: 'true',
      [LAYER_VARIABLE]: runsHere(built.layer) ? built.layer?.dir : undefined,
    },
  };
}

/** A layer that is missing, or was built for another machine, gives way to the PATH. */
function runsHere(layer: Layer | undefined): boolean {
  const own = process.arch === 'x64' ? 'x86_64' : process.arch;
  return process.platform === 'linux' && layer?.architecture === own;
}
