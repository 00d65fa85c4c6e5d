import { type LocalService, startAwsService } from './aws-service.ts';

export type LookUpSecret = (name: string) => Promise<object | undefined>;

/** Answers `GetSecretValue` on loopback, so that artifacts find their secrets as they do on AWS. */
export function startSecretStore(lookUp: LookUpSecret): Promise<LocalService> {
  return startAwsService('ResourceNotFoundException', async (_, input: { SecretId?: unknown }) => {
    const value = await lookUp(String(input.SecretId));
    if (!value) throw new Error(`there is no secret ${input.SecretId}`);
    return { Name: input.SecretId, SecretString: JSON.stringify(value) };
  });
}
