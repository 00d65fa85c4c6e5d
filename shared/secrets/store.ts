import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { awsRequestHandler } from '../connections/aws.ts';
import { OWN_STORE_VARIABLE } from './layout.ts';

export type ReadSecret = (name: string, signal: AbortSignal) => Promise<string>;

/** The SDK sets no timeout of its own, so every read takes a signal. */
export function secretsManagerReader(
  client = new SecretsManagerClient({
    maxAttempts: 2,
    endpoint: process.env[OWN_STORE_VARIABLE],
    requestHandler: awsRequestHandler(),
  }),
): ReadSecret {
  return async (SecretId, abortSignal) => {
    const { SecretString = '' } = await client.send(new GetSecretValueCommand({ SecretId }), {
      abortSignal,
    });
    return SecretString;
  };
}
