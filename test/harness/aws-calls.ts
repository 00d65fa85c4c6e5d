// What a request to AWS is, and which permissions AWS documents for it.

export const ACCOUNT = '123456789012';

const arnOf = (service, { region }, resource) =>
  `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;

// Secrets Manager ends each ARN with six random characters, which a policy has to allow for.
const secret = (call) =>
  arnOf('secretsmanager', call, `secret:${call.input.SecretId ?? call.input.Name}-Ab12Cd`);
const repository = ({ region, input }) =>
  `arn:aws:ecr:${region}:${input.registryId}:repository/${input.repositoryName}`;
const queue = (call) => arnOf('sqs', call, call.input.QueueUrl.split('/').at(-1));
const stack = ({ input: { StackName }, ...call }) =>
  StackName?.startsWith('arn:')
    ? StackName
    : arnOf('cloudformation', call, `stack/${StackName ?? '*'}/id`);

/** For each call, the resource of each IAM action that it needs. A call that is not here is refused. */
const PERMISSIONS = {
  'cloudformation DescribeStacks': (call) => ({ 'cloudformation:DescribeStacks': stack(call) }),
  'ecr BatchGetImage': (call) => ({ 'ecr:BatchGetImage': repository(call) }),
  // ECR makes the last two calls as the caller when the registry uses enhanced scanning.
  'ecr DescribeImageScanFindings': (call) => ({
    'ecr:DescribeImageScanFindings': repository(call),
    'inspector2:ListCoverage': '*',
    'inspector2:ListFindings': '*',
  }),
  'eks DescribeCluster': (call) => ({
    'eks:DescribeCluster': arnOf('eks', call, `cluster/${call.input.name}`),
  }),
  'logs FilterLogEvents': (call) => ({
    'logs:FilterLogEvents': arnOf('logs', call, `log-group:${call.input.logGroupName}:log-stream:`),
  }),
  's3 GetObject': ({ input }) => ({ 's3:GetObject': `arn:aws:s3:::${input.path}` }),
  'secretsmanager CreateSecret': (call) => ({ 'secretsmanager:CreateSecret': secret(call) }),
  'secretsmanager DeleteSecret': (call) => ({ 'secretsmanager:DeleteSecret': secret(call) }),
  'secretsmanager GetSecretValue': (call) => ({ 'secretsmanager:GetSecretValue': secret(call) }),
  'secretsmanager PutSecretValue': (call) => ({ 'secretsmanager:PutSecretValue': secret(call) }),
  'sqs ChangeMessageVisibilityBatch': (call) => ({ 'sqs:ChangeMessageVisibility': queue(call) }),
  'sqs SendMessage': (call) => ({ 'sqs:SendMessage': queue(call) }),
};

/**
 * Reads a request of the AWS SDK. `caller` is its access key, and `needs` maps each IAM action to
 * its resource, or is `undefined` for a call that the table lacks. No secret's value is kept.
 */
export function readCall({ method, url, headers }, body) {
  const [, caller, region, service] =
    /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//.exec(headers.authorization) ?? [];
  const [operation, input] = operationOf(service, { method, url, headers }, String(body));
  const name = `${service} ${operation}`;
  return { caller, region, service, name, needs: PERMISSIONS[name]?.({ region, input }) };
}

function operationOf(service, { method, url, headers }, body) {
  if (headers['x-amz-target']) return [headers['x-amz-target'].split('.')[1], JSON.parse(body)];
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  const path = decodeURIComponent(pathname.slice(1));
  if (service === 's3' && searchParams.has('x-id')) return [searchParams.get('x-id'), { path }];
  if (service === 'eks' && method === 'GET' && /^clusters\/[^/]+$/.test(path))
    return ['DescribeCluster', { name: path.split('/')[1] }];
  const form = Object.fromEntries(new URLSearchParams(body));
  return [form.Action ?? `${method} ${pathname}`, form];
}
