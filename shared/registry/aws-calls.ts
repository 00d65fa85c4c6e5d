import { GetAuthorizationTokenCommand } from '@aws-sdk/client-ecr';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { secretsManagerReader } from '../secrets/store.ts';
import { ecrClientIn } from './ecr-client.ts';

/** `AWS:<password>` in base64. It serves for any registry of the region that lets the role in. */
export async function ecrPassword(region: string, abortSignal: AbortSignal): Promise<string> {
  const command = new GetAuthorizationTokenCommand({});
  const { authorizationData } = await ecrClientIn(region).send(command, { abortSignal });
  const password = authorizationData?.[0]?.authorizationToken;
  if (!password) throw new Error('GetAuthorizationToken returned no token');
  return password;
}

/** An ARN names its region. A name is in the function's own. */
export function readSecret(secret: string, signal: AbortSignal): Promise<string> {
  const region = secret.startsWith('arn:') ? secret.split(':')[3] : undefined;
  return secretsManagerReader(new SecretsManagerClient({ region, maxAttempts: 2 }))(secret, signal);
}
