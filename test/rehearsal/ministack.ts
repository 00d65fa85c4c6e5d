import { delimiter, dirname, join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SignatureV4 } from '@smithy/signature-v4';
import { folderWith } from '../harness/files.ts';
import { programPath } from '../harness/parts.ts';
import { freePort } from '../harness/ports.ts';
import { start } from '../harness/processes.ts';

/** An empty, emulated AWS account on loopback, which checks signatures and IAM policies. */
export async function startMiniStack() {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const dir = folderWith();
  const server = start(programPath('ministack'), [], {
    cwd: dir,
    env: {
      AUTH: 'true',
      // By default it listens on every interface, opens two more ports and cleans up Docker.
      BIND_HOST: '127.0.0.1',
      GATEWAY_PORT: String(port),
      SFTP_ENABLED: '0',
      IOT_MTLS_ENABLED: '0',
      DOCKER_HOST: `unix://${join(dir, 'no-docker.sock')}`,
      TMPDIR: dir,
      // Lambdas are its child processes, and inherit these.
      LAMBDA_EXECUTOR: 'local',
      AWS_ENDPOINT_URL: endpoint,
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    },
  });
  await server.until(() => fetch(`${endpoint}/_ministack/health`).catch(() => false));
  return {
    ...viewOf({ endpoint }),
    /** Another account and region. An access key of twelve digits is that account's root. */
    elsewhere: (account, region) =>
      viewOf({ endpoint, region, credentials: { accessKeyId: account, secretAccessKey: 'test' } }),
    stop: () => server.stop(),
  };
}

function viewOf(settings) {
  const { endpoint } = settings;
  const [stacks, secrets, logs] = [CloudFormation, SecretsManager, CloudWatchLogs].map(
    (Client) => new Client(settings),
  );

  /** For the services whose SDK clients the project does not have. */
  async function get(service, path) {
    const { credentials, region, sha256 } = stacks.config;
    const signer = new SignatureV4({ service, credentials, region, sha256 });
    const { host } = new URL(endpoint);
    const { headers } = await signer.sign({ method: 'GET', path, headers: { host } });
    return (await fetch(endpoint + path, { headers })).json();
  }

  return {
    endpoint,
    id: settings.credentials?.accessKeyId,
    /** The stack's description, or `undefined` if there is none. */
    async stack(name) {
      const { Stacks } = await stacks.describeStacks({});
      return Stacks.find(
        ({ StackName, StackStatus }) => StackName === name && StackStatus !== 'DELETE_COMPLETE',
      );
    },
    async secret(SecretId) {
      return JSON.parse((await secrets.getSecretValue({ SecretId })).SecretString);
    },
    /** Names, as each service lists them and whatever CloudFormation believes. */
    async inventory() {
      const names = (items, key) => items.map((item) => item[key]).sort();
      return {
        apis: names((await get('apigateway', '/v2/apis')).items, 'name'),
        functions: names((await get('lambda', '/2015-03-31/functions')).Functions, 'FunctionName'),
        logGroups: names((await logs.describeLogGroups({})).logGroups, 'logGroupName'),
        secrets: names((await secrets.listSecrets({})).SecretList, 'Name'),
      };
    },
  };
}
