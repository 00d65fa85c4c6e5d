import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { startGateway } from '../../infra/gateway/gateway.ts';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { openServingIdentity } from '../../infra/gateway/serving-identity.ts';
import { startQueues } from '../../infra/local/queues.ts';
import { awsEnvironment, synthesize } from './assembly.ts';
import { configFile, folderWith } from './files.ts';
import { OPERATOR, operatorPolicy, startIam } from './iam.ts';
import { programPath } from './parts.ts';
import { freePort } from './ports.ts';
import { gatehouse, start } from './processes.ts';

/**
 * moto and the local gateway, standing in for an AWS account. moto cannot deploy an HTTP API, so
 * `deploy` reads the synthesized assembly and creates its secrets, assets, outputs, routes and queues.
 * Functions call AWS under their roles' policies and commands under the manual's, and `stop` throws
 * if a call was refused.
 */
export async function startAccount() {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const moto = start(programPath('moto_server'), ['-H', '127.0.0.1', '-p', String(port)]);
  await moto.until(() => moto.stderr.includes('Running on'));
  const [stacks, s3, secrets, cloudWatchLogs] = [
    CloudFormation,
    S3,
    SecretsManager,
    CloudWatchLogs,
  ].map((Client) => new Client({ endpoint }));

  const logs = [];
  const queues = await startQueues((_, line) => logs.push(line));
  const endpointFor = ({ service }) => (service === 'sqs' ? queues.url : endpoint);
  const iam = await startIam({ policies: operatorPolicy(), endpointFor });
  const store = await startFaultyProxy(iam.url);
  const stateDir = folderWith();
  const identity = await openServingIdentity(stateDir, () => {});
  const gateway = await startGateway({ identity, onLog: (_, line) => logs.push(line) });
  const functionEnv = awsEnvironment(store.url);
  const created = new Set();
  let current;

  async function createSecret({ Name, GenerateSecretString: rule }) {
    const { RandomPassword } = await secrets.getRandomPassword(rule);
    const value = {
      ...JSON.parse(rule.SecretStringTemplate),
      [rule.GenerateStringKey]: RandomPassword,
    };
    await secrets.createSecret({ Name, SecretString: JSON.stringify(value) });
    created.add(Name);
  }

  async function deploy(config, files) {
    const file = configFile({ caBundleFile: join(stateDir, 'ca.crt'), ...config }, files);
    const assembly = synthesize(file);
    for (const secret of assembly.resources('AWS::SecretsManager::Secret')) {
      if (!created.has(secret.Name)) await createSecret(secret);
    }
    const { releaseUrl } = assembly;
    const { hostname: Bucket, pathname } = new URL(releaseUrl);
    await s3.createBucket({ Bucket });
    await s3.putObject({ Bucket, Key: pathname.slice(1), Body: JSON.stringify(assembly.release) });
    iam.policies = { ...iam.policies, ...assembly.rolePolicies() };
    const outputs = Object.keys(assembly.template.Outputs).map((key) => [
      key,
      { Value: key.endsWith('Release') ? releaseUrl : `https://${gateway.host}` },
    ]);
    const TemplateBody = JSON.stringify({ Resources: {}, Outputs: Object.fromEntries(outputs) });
    if (releaseUrl !== current?.releaseUrl)
      await stacks[current ? 'updateStack' : 'createStack']({
        StackName: 'platform',
        TemplateBody,
      });
    queues.deploy('platform', assembly.queuedJobs(functionEnv));
    gateway.deploy(assembly.routes(functionEnv));
    current = { ...assembly, file };
    return current;
  }

  const cliEnv = { AWS_ENDPOINT_URL: iam.url, AWS_ACCESS_KEY_ID: OPERATOR };
  return {
    deploy,
    gateway,
    queues,
    ca: identity.authority.cert,
    functionEnv,
    cliEnv,
    /** Every line that a function has written. */
    logs,
    /** Between the functions and AWS: set its `fault` to `down` or `slow`. */
    store,
    iam,
    secrets,
    cloudWatchLogs,
    secret: async (name) =>
      JSON.parse(
        (await secrets.getSecretValue({ SecretId: `gatehouse/platform/${name}` })).SecretString,
      ),
    gatehouse: (args, env) =>
      gatehouse([...args, '--config', current.file], { env: { ...cliEnv, ...env } }),
    async stop() {
      identity.close();
      await Promise.all([gateway.close(), queues.close(), store.close(), moto.stop()]);
      await iam.close();
    },
  };
}

async function startFaultyProxy(target) {
  const server = createServer((incoming, response) => {
    proxy.calls++;
    if (proxy.fault === 'down') return incoming.socket.destroy();
    if (proxy.fault === 'slow') return;
    const { method, headers, url } = incoming;
    const forwarded = request(target + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  const proxy = {
    url: `http://${await listenOnLoopback(server)}`,
    calls: 0,
    fault: undefined,
    close: () => closeNow(server),
  };
  return proxy;
}
