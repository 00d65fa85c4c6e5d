import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { describeError } from '../../../shared/errors/describe.ts';
import { registryPermissions } from '../../../shared/registry/aws.ts';
import { loginFor } from '../../../shared/registry/logins.ts';
import { startAwsAnswers } from '../../harness/aws-answers.ts';

const ECR = '111122223333.dkr.ecr.ap-south-2.amazonaws.com';
const PAIR = Buffer.from('user:word').toString('base64');
const SECRETS = {
  pair: '{"username":"user","password":"word"}',
  cache: '{"username":"user","accessToken":"word"}',
  docker: `{"auths":{"ghcr.io":{"auth":"eDp5"},"https://index.docker.io/v1/":{"auth":"${PAIR}"}}}`,
  bare: 'user:hunter2',
};
const signal = new AbortController().signal;
let aws;
beforeAll(async () => {
  aws = await startAwsAnswers({
    GetAuthorizationToken: () => ({ authorizationData: [{ authorizationToken: PAIR }] }),
    GetSecretValue: ({ SecretId }) => {
      const SecretString = SECRETS[SecretId.split(':').at(-1)];
      return SecretString && { SecretString };
    },
  });
  vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
});
afterAll(() => aws.close());

test("ECR's password is fetched once, in the registry's region", async () => {
  const login = loginFor(ECR);
  expect([await login(signal), await login(signal)]).toEqual([`Basic ${PAIR}`, `Basic ${PAIR}`]);
  expect(aws.calls.splice(0)).toEqual([{ action: 'GetAuthorizationToken', region: 'ap-south-2' }]);
});

test.each(['111122223333.dkr.ecr.s3.amazonaws.com', `${ECR}.example.com`, 'ghcr.io'])(
  'it is not for %s',
  (host) => expect(loginFor(host)).toBeUndefined(),
);

test.each(['pair', 'cache', 'docker'])('the secret %s is read where its ARN says', async (name) => {
  const arn = `arn:aws:secretsmanager:ca-west-1:111122223333:secret:${name}`;
  expect(await loginFor('docker.io', arn)(signal)).toBe(`Basic ${PAIR}`);
  expect(aws.calls.at(-1)).toMatchObject({ SecretId: arn, region: 'ca-west-1' });
});

test.each(['bare', 'docker', 'denied'])(
  'the secret %s is no use, and is not quoted',
  async (name) => {
    const error = await loginFor('quay.io', name)(signal).catch((thrown) => thrown);
    expect(error).toMatchObject({
      unavailable: true,
      message: 'Secrets Manager gave no usable credentials for the registry quay.io',
    });
    expect(describeError(error, { stack: true })).not.toMatch(/hunter2|eDp5/);
  },
);

test('IAM reaches only what is named', () => {
  expect(registryPermissions({ registries: ['ghcr.io/acme'] })).toEqual([]);
  const repository = 'arn:{partition}:ecr:ap-south-2:111122223333:repository/apps';
  const hosts = [{ host: 'ghcr.io', secret: 'ci/ghcr' }];
  expect(registryPermissions({ registries: [`${ECR}/apps`], hosts })).toEqual([
    { actions: ['ecr:GetAuthorizationToken'], resources: ['*'] },
    {
      actions: ['ecr:BatchGetImage', 'ecr:GetDownloadUrlForLayer'],
      resources: [repository, `${repository}/*`],
    },
    {
      actions: ['secretsmanager:GetSecretValue'],
      resources: ['arn:{partition}:secretsmanager:{region}:{account}:secret:ci/ghcr-??????'],
    },
  ]);
});
