import { createHash, createHmac } from 'node:crypto';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { closeNow, listenOnLoopback } from '../../infra/gateway/loopback.ts';
import { startCluster } from './cluster.ts';
import { folderWith } from './files.ts';

/**
 * A real API server that takes EKS tokens, behind a stand-in for `DescribeCluster`.
 * `accessEntries` maps an access key to the Kubernetes groups that its role is given, and
 * `described.server` is the endpoint that `DescribeCluster` reports.
 */
export async function startEksCluster(name, options) {
  const accessEntries = new Map();
  const server = createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json');
    if (request.url.startsWith('/authenticate')) {
      const review = await json(request);
      const key = signerOf(review.spec.token, name);
      const groups = accessEntries.get(key);
      return response.end(
        JSON.stringify({
          ...review,
          status: { authenticated: Boolean(groups), user: { username: key, groups } },
        }),
      );
    }
    if (request.url !== `/clusters/${name}`) {
      return response.writeHead(404, { 'x-amzn-errortype': 'ResourceNotFoundException' }).end('{}');
    }
    const certificateAuthority = { data: Buffer.from(cluster.ca).toString('base64') };
    response.end(
      JSON.stringify({ cluster: { name, endpoint: described.server, certificateAuthority } }),
    );
  });
  const endpoint = `http://${await listenOnLoopback(server)}`;
  const authenticator = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'eks', cluster: { server: `${endpoint}/authenticate` } }],
    contexts: [{ name: 'eks', context: { cluster: 'eks' } }],
    'current-context': 'eks',
  };
  const file = join(folderWith({ 'webhook.yaml': authenticator }), 'webhook.yaml');
  const cluster = await startCluster({
    ...options,
    flags: [`--authentication-token-webhook-config-file=${file}`],
  });
  const described = { server: cluster.server };
  return {
    ...cluster,
    described,
    endpoint,
    accessEntries,
    stop: () => Promise.all([cluster.stop(), closeNow(server)]),
  };
}

/** Checks the token's Signature Version 4 from first principles, where EKS would ask STS. */
function signerOf(token, clusterName) {
  if (!token.startsWith('k8s-aws-v1.')) return undefined;
  const { host, searchParams: query } = new URL(
    Buffer.from(token.slice(11), 'base64url').toString(),
  );
  const [key, ...scope] = query.get('X-Amz-Credential').split('/');
  const signature = query.get('X-Amz-Signature');
  query.delete('X-Amz-Signature');
  query.sort();
  const hash = (text) => createHash('sha256').update(text).digest('hex');
  const headers = [`host:${host}`, `x-k8s-aws-id:${clusterName}`, '', 'host;x-k8s-aws-id'];
  const canonical = ['GET', '/', query.toString(), ...headers, hash('')].join('\n');
  const toSign = [
    'AWS4-HMAC-SHA256',
    query.get('X-Amz-Date'),
    scope.join('/'),
    hash(canonical),
  ].join('\n');
  const expected = [...scope, toSign].reduce(
    (secret, part) => createHmac('sha256', secret).update(part).digest(),
    `AWS4${process.env.AWS_SECRET_ACCESS_KEY}`,
  );
  const isSts =
    host === 'sts.us-east-1.amazonaws.com' && query.get('Action') === 'GetCallerIdentity';
  return isSts && expected.toString('hex') === signature ? key : undefined;
}
