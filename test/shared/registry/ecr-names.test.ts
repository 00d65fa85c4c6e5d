import { expect, test } from 'vitest';
import ecrScan from '../../../functions/ecr-scan/index.ts';
import { parseImage } from '../../../shared/index.ts';
import { repositoryAmong, repositoryArns } from '../../../shared/registry/ecr-names.ts';
import { synthesize } from '../../harness/assembly.ts';
import { REGISTRY } from '../../harness/ecr.ts';
import { configFile } from '../../harness/files.ts';
import { mistakesOfParams } from '../../harness/params.ts';

test.each([
  [`${REGISTRY}:443`, true],
  [REGISTRY.toUpperCase(), true],
  ['111122223333.dkr.ecr-fips.eu-west-1.amazonaws.com', true],
  ['111122223333.dkr-ecr.eu-west-1.on.aws', true],
  ['111122223333.dkr.ecr.us-east-1.amazonaws.com', false],
  ['444455556666.dkr.ecr.eu-west-1.amazonaws.com', false],
  [`${REGISTRY}.evil.example`, false],
])('%s is the same registry: %j', (host, same) => {
  expect(repositoryAmong(parseImage(`${host}/web:1`), [REGISTRY])).toEqual(
    same ? { account: '111122223333', region: 'eu-west-1', path: 'web' } : undefined,
  );
});

test('a wildcard covers one account in every region, and the role reaches no other', () => {
  const prefixes = ['111122223333.dkr.ecr.*.amazonaws.com/apps'];
  const regionOf = (image) => repositoryAmong(parseImage(image), prefixes)?.region;
  expect(regionOf('111122223333.dkr-ecr.ap-south-1.on.aws/apps/web')).toBe('ap-south-1');
  expect(regionOf('111122223333.dkr.ecr.ap-south-1.amazonaws.com/other')).toBeUndefined();
  expect(regionOf('444455556666.dkr.ecr.ap-south-1.amazonaws.com/apps/web')).toBeUndefined();
  expect(repositoryArns(prefixes)).toContain(
    'arn:{partition}:ecr:*:111122223333:repository/apps/*',
  );
  expect(mistakesOfParams(ecrScan, { registries: ['*.dkr.ecr.*.amazonaws.com'] })).not.toBe('');
});

test('refuses a registry that is not private ECR', () => {
  expect(mistakesOfParams(ecrScan, { registries: ['public.ecr.aws'] })).toContain(
    'params.registries[0]: must be a private ECR registry',
  );
});

test('its role alone may call ECR, and only to read about the configured repositories', () => {
  const functions = {
    'ecr-scan': { params: { registries: [`${REGISTRY}/apps`] } },
    'pod-security': {},
  };
  const policies = synthesize(configFile({ functions })).resources('AWS::IAM::Policy');
  const grants = policies.flatMap(({ id, PolicyDocument }) =>
    PolicyDocument.Statement.filter(({ Action }) => /ecr:/.test(Action)).map((statement) => ({
      id,
      ...statement,
    })),
  );
  const arn = (name) => ({
    'Fn::Join': [
      '',
      ['arn:', { Ref: 'AWS::Partition' }, `:ecr:eu-west-1:111122223333:repository/${name}`],
    ],
  });
  expect(grants).toEqual([
    {
      id: expect.stringMatching(/ecrscan/i),
      Effect: 'Allow',
      Action: ['ecr:DescribeImageScanFindings', 'ecr:BatchGetImage'],
      Resource: [arn('apps'), arn('apps/*')],
    },
  ]);
});
