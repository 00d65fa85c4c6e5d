import {
  CreateSecretCommand,
  DeleteSecretCommand,
  GetSecretValueCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { type AwsOptions, absentIfNoSuchResource, CLIENT_OPTIONS } from './aws-clients.ts';
import { retry } from './retry.ts';

/** Even a forced deletion runs in the background, and the name stays taken until it is done. */
const DELETION_MS = 30_000;

/** Secrets Manager, with the operator's credentials. */
export interface SecretStore {
  read(name: string): Promise<string | undefined>;
  write(name: string, value: object): Promise<void>;
  delete(name: string): Promise<void>;
}

export function openSecretStore(aws: AwsOptions = CLIENT_OPTIONS): SecretStore {
  const client = new SecretsManagerClient(aws);

  async function putOrCreate(name: string, SecretString: string): Promise<void> {
    const put = await client
      .send(new PutSecretValueCommand({ SecretId: name, SecretString }))
      .catch(absentIfNoSuchResource);
    if (!put) await client.send(new CreateSecretCommand({ Name: name, SecretString }));
  }

  return {
    async read(SecretId) {
      const found = await client
        .send(new GetSecretValueCommand({ SecretId }))
        .catch((error: unknown) =>
          isBeingDeleted(error) ? undefined : absentIfNoSuchResource(error),
        );
      return found?.SecretString;
    },
    async write(name, value) {
      await retry(() => putOrCreate(name, JSON.stringify(value)), {
        patienceMs: DELETION_MS,
        passes: isBeingDeleted,
      }).catch((cause: unknown) => {
        if (!isBeingDeleted(cause)) throw cause;
        throw new Error(
          `the secret ${name} is still being deleted; try again, or run \`aws secretsmanager restore-secret --secret-id ${name}\``,
          { cause },
        );
      });
    },
    async delete(SecretId) {
      // A recovery window would keep the name taken, and block the next install.
      await client
        .send(new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true }))
        .catch(absentIfNoSuchResource);
    },
  };
}

/** Secrets Manager has no error code for this alone. It says "marked" or "scheduled" for deletion. */
function isBeingDeleted(error: unknown): boolean {
  return (
    error instanceof Error &&
    error.name === 'InvalidRequestException' &&
    /delet/i.test(error.message)
  );
}
