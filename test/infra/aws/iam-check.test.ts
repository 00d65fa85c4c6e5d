// The check that other suites rely on must itself refuse what IAM would.
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { beforeAll, expect, test } from 'vitest';
import { synthesize } from '../../harness/assembly.ts';
import { configFile } from '../../harness/files.ts';
import { startIam } from '../../harness/iam.ts';
import { naming } from './configs.ts';

let policies;
beforeAll(() => {
  policies = synthesize(configFile({ functions: { naming } })).rolePolicies();
});

test.each([
  ['naming', 'listSecrets', '', 'naming called secretsmanager ListSecrets, which the table'],
  ['naming', 'getSecretValue', 'accounts/other/prod', 'may not secretsmanager:GetSecretValue'],
  ['naming', 'deleteSecret', 'callers/prod', 'may not secretsmanager:DeleteSecret'],
  ['nobody', 'getSecretValue', 'callers/prod', 'nobody may not secretsmanager:GetSecretValue'],
])('%s is refused %s %s, and the suite fails', async (accessKeyId, operation, name, reason) => {
  const iam = await startIam({ policies, endpointFor: () => 'http://127.0.0.1:1' });
  const credentials = { accessKeyId, secretAccessKey: 'testing' };
  const client = new SecretsManager({ endpoint: iam.url, credentials });
  await expect(client[operation]({ SecretId: `gatehouse/platform/${name}` })).rejects.toMatchObject(
    {
      name: 'AccessDeniedException',
    },
  );
  await expect(iam.close()).rejects.toThrow(reason);
});
